# A broad studio light.
softness: 30
strength: 0.6

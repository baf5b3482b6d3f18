# Crisp, dark shadows.
softness: 0.3
strength: 0.8

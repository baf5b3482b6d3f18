# Reproduces spotlight/weights/shape.safetensors: spotlight train configs/train/shape.yaml -o runs/shape
network: shape
scenes: 6950
steps: 6500
batch: 16
learning_rate: 0.002
checkpoint_every: 500
seed: 0

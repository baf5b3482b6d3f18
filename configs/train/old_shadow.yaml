# Reproduces spotlight/weights/old_shadow.safetensors: spotlight train configs/train/old_shadow.yaml -o runs/old_shadow
network: old_shadow
scenes: 2950
steps: 6000
batch: 16
learning_rate: 0.002
checkpoint_every: 500
seed: 0

# Reproduces spotlight/weights/shader.safetensors: spotlight train configs/train/shader.yaml -o runs/shader
network: shader
scenes: 2450
steps: 2000
batch: 8
learning_rate: 0.002
checkpoint_every: 500
seed: 0

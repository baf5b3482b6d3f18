# Reproduces spotlight/weights/denoiser.safetensors: spotlight train configs/train/denoiser.yaml -o runs/denoiser
network: denoiser
scenes: 2450
steps: 5500
batch: 16
learning_rate: 0.003
checkpoint_every: 1375
seed: 0

# For spotlight/weights/photo_denoiser.safetensors; docs/training.md has the command.
network: photo_denoiser
scenes: 2000
favour: gso* ycb* stein*
steps: 3500
batch: 12
learning_rate: 0.002
checkpoint_every: 500
seed: 0

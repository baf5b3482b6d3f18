# For spotlight/weights/photo_denoiser.safetensors; docs/training.md has the command.
network: photo_denoiser
scenes: 3400
favour: gso* ycb* stein*
steps: 2200
batch: 12
learning_rate: 0.0012
checkpoint_every: 220
seed: 0

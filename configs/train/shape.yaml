# For spotlight/weights/shape.safetensors; docs/training.md has the command.
network: shape
scenes: 9500
favour: gso* ycb* stein*
steps: 3300
batch: 12
learning_rate: 0.0012
checkpoint_every: 300
seed: 0

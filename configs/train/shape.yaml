# For spotlight/weights/shape.safetensors; docs/training.md has the command.
network: shape
scenes: 2400
favour: gso* ycb* stein*
steps: 2600
batch: 8
learning_rate: 0.0012
checkpoint_every: 650
seed: 0

# For spotlight/weights/old_shadow.safetensors; docs/training.md has the command.
network: old_shadow
scenes: 9500
favour: gso* ycb* stein*
steps: 4400
batch: 12
learning_rate: 0.0013
checkpoint_every: 300
seed: 0

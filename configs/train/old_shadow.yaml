# For spotlight/weights/old_shadow.safetensors; docs/training.md has the command.
network: old_shadow
scenes: 2400
favour: gso* ycb* stein*
steps: 4500
batch: 8
learning_rate: 0.0013
checkpoint_every: 900
seed: 0

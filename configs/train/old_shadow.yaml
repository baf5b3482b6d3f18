# Made spotlight/weights/old_shadow.safetensors; docs/training.md has the command.
network: old_shadow
scenes: 2600
favour: gso* ycb* stein*
steps: 2200
batch: 8
learning_rate: 0.0013
checkpoint_every: 366
seed: 0

# Made spotlight/weights/mender.safetensors; docs/training.md has the command.
network: mender
scenes: 2600
favour: gso* ycb* stein*
steps: 3200
batch: 16
learning_rate: 0.003
checkpoint_every: 533
seed: 0

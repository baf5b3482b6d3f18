# For spotlight/weights/mender.safetensors; docs/training.md has the command.
network: mender
scenes: 2400
favour: gso* ycb* stein*
steps: 6600
batch: 16
learning_rate: 0.003
checkpoint_every: 1100
seed: 0

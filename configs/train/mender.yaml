# Made spotlight/weights/mender.safetensors; docs/training.md has the command.
network: mender
scenes: 2400
favour: gso* ycb* stein*
steps: 3600
batch: 16
learning_rate: 0.003
checkpoint_every: 900
seed: 0

# Made spotlight/weights/steered.safetensors; docs/steering.md has the command.
network: steered
scenes: 900
steps: 5200
batch: 12
learning_rate: 0.0025
checkpoint_every: 400
seed: 0

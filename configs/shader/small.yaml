# Sized for one CPU core: spotlight shader-study configs/shader/small.yaml -o runs/shader-small
size: 48
scenes: 250
steps: 300
batch: 8
learning_rate: 0.002
checkpoint_every: 50
seed: 0
experiments:
  - experiments/baseline.yaml
  - experiments/world-normals.yaml
  - experiments/reconstruction.yaml
  - experiments/gradient.yaml
  - experiments/wide.yaml
  - experiments/perceptual.yaml
  - experiments/light.yaml

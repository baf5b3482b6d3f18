# The paper's size, for a GPU: a 32×32 bottleneck, about 2,000 frames split 80/20, and 20 epochs.
# spotlight shader-study configs/shader/paper.yaml -o runs/shader-paper [--hypersim FOLDER]
size: 256
scenes: 700
steps: 2000
batch: 16
learning_rate: 0.002
checkpoint_every: 100
seed: 0
experiments:
  - experiments/baseline.yaml
  - experiments/world-normals.yaml
  - experiments/reconstruction.yaml
  - experiments/gradient.yaml
  - experiments/wide.yaml
  - experiments/perceptual.yaml
  - experiments/light.yaml

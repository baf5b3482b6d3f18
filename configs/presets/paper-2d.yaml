# The paper's settings for cutouts: the checkpoint with no depth, and no negative shadow.
backbone: zerocomp
weights: openrooms-no-depth
beta: 0.05
gamma: 3
steps: 20
negative: none

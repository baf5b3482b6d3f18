# SpotLight on ZeroComp, as in the paper's main results.
backbone: zerocomp
weights: openrooms
beta: 0.05
gamma: 3
steps: 20
seed: 469
negative: opposite

# SpotLight on RGB-X inpainting, as in the paper.
backbone: rgbx
beta: 0.05
gamma: 3
steps: 50
seed: 469
negative: opposite
backbone_options: {exposure: 2}

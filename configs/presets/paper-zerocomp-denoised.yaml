# The paper's variant that passes both pictures through Open Image Denoise. Needs the denoise extra.
backbone: zerocomp
weights: openrooms
beta: 0.05
gamma: 3
steps: 20
backbone_options: {denoise: true}

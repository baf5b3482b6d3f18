# ZeroComp + SDEdit. The paper does not give its strength.
backbone: zerocomp-sdedit
weights: openrooms
beta: 0
gamma: 1
steps: 20
backbone_options: {sdedit_strength: 0.5}

# ZeroComp as published, with its automatic mask. It picks the light itself and ignores the one given.
backbone: zerocomp-plain
weights: openrooms
steps: 20
light: 0,45

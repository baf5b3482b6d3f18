# The paper's full-scene relighting, with the inverted-mask checkpoint.
backbone: zerocomp
weights: openrooms
beta: 0.05
gamma: 3
steps: 20
full_scene: true
backbone_options: {full_scene_weights: openrooms-inverted}

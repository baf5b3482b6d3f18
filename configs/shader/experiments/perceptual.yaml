# Also L1 on VGG16 features.
perceptual: 0.05

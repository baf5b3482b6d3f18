# Also L1 on the differences between neighbouring pixels.
gradient: 1

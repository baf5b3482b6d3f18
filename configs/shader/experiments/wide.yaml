# Twice the channels at every level.
width: 64

# A shop's listing: every product on pure white, framed alike, under one soft light.
backdrop: white
canvas: 1600x1600
fill: 0.85
light: -30,58
softness: 24
strength: 0.5
amount: 0.6
true_color: true

# The product at its own size with its whole shadow, to lay over any page.
backdrop: transparent
pad: auto
light: -30,58
softness: 24
strength: 0.5
amount: 0.6
true_color: true

# What the paper proposes and does not try: the network gets the light and the guiding shadow.
light: true

"""Makes the weights that ship with the package. Inference never imports this."""

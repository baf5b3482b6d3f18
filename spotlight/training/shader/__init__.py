"""The neural shader's data, losses and experiments."""

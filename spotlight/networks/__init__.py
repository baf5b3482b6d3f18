"""Our own networks, shared by inference and training."""

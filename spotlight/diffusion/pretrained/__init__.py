"""Latent diffusion models from published checkpoints."""

"""Backbones: the renderers that SpotLight's sampler steers."""

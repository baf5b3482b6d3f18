"""Reflectance, and the light that a formula can give."""

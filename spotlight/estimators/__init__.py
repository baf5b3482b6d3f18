"""Estimators of what a picture does not say: depth, ground, light, the object and its shape."""

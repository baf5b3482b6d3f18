"""Scores and timings. Inference never imports this package."""

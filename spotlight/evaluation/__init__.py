"""Scores, studies, and the large backbones' timing. Inference never imports this package."""

"""Seeded procedural scenes, and their ground truth."""

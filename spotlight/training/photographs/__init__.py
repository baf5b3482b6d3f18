"""Simulated photographs of real shapes and materials, with the truth about each."""

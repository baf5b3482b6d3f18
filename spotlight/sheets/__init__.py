"""Grids and pages for looking at results."""

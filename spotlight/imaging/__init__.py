"""Boxes, colour, resizing, filters and filling, on arrays and tensors."""

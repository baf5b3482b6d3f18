"""Compositing, in linear light and at full resolution. Only pixels that change are touched."""

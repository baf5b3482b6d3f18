"""Lights from drawings, backgrounds and panoramas, and their effect on the whole scene."""

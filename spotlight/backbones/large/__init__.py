"""What ZeroComp and RGB-X share: from a scene to a crop, and back."""

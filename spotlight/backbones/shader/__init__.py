"""The neural shader as a one-pass preview."""

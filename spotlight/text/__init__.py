"""Options and lights as people type them, for the front ends."""

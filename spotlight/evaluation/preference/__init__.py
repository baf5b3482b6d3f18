"""The SpotLight paper's preference study: a forced-choice page, and the scoring of its answers."""

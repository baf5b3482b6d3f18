"""The built-in backbone as the paper has it: a shadow alone steers the light."""

"""`spotlight benchmark`: each feature timed beside its peer, in the same run. Inference never imports this."""

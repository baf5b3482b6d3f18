"""Many pictures under one light or many: `jobs` plans the work, `run` does it, `receipts` make it safe to repeat."""

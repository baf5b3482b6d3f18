"""`spotlight serve`: `relight` over HTTP, for back ends."""

"""The studio: a small server on this computer, and one page, over `relight`."""

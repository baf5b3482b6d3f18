"""How our CPU kernels are compiled: once, to a cache on disk, and so that threads can run them side by side."""

import numba

compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

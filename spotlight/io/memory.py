"""Running out of memory, which each library reports in its own way."""

import re

OUT_OF_MEMORY = "There is not enough memory. Close other programs, or use a smaller picture or fewer lights"
# Torch's allocators, CUDA's libraries, OpenCV and C++.
_WORDS = re.compile(r"DefaultCPUAllocator|out of memory|_ALLOC_FAILED|Insufficient memory|bad[_ ]alloc")


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether that is the error's root cause."""
    while error is not None and error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    # Other errors may quote a file's name, which can hold any words.
    return (isinstance(error, RuntimeError) or type(error).__module__ == "cv2") and bool(_WORDS.search(str(error)))

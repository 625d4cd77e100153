"""LZF, with which PCD files are compressed."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.runtime.jit import kernel

LONGEST_LITERAL, LONG_MATCH = 31, 7
BEST_RATIO = 88  # three bytes can stand for 264


def decompressed(data: bytes, size: int) -> Array:
    plain = np.empty(min(size, BEST_RATIO * len(data)), np.uint8)
    if _expand(np.frombuffer(data + bytes(2), np.uint8), plain) != size:
        raise ValueError(f"it does not unpack to its {size:,} bytes")
    return plain


@kernel
def _expand(packed: Array, plain: Array) -> int:
    """Return the number of bytes written, or -1. `packed` has two spare bytes at its end."""
    read = written = 0
    while read < len(packed) - 2:
        control, read = int(packed[read]), read + 1
        if control <= LONGEST_LITERAL:
            start, length, read = read, control + 1, read + control + 1
            if read > len(packed) - 2 or written + length > len(plain):
                return -1
            for i in range(length):
                plain[written + i] = packed[start + i]
        else:
            length = (control >> 5) + 2
            if control >> 5 == LONG_MATCH:
                length, read = length + int(packed[read]), read + 1
            start, read = written - ((control & LONGEST_LITERAL) << 8 | int(packed[read])) - 1, read + 1
            if start < 0 or written + length > len(plain):
                return -1
            for i in range(length):  # one at a time, as a match may overlap its own output
                plain[written + i] = plain[start + i]
        written += length
    return written

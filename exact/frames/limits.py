"""Limits on what is enumerated in memory. A frame itself may have any size."""

from exact.errors import LimitError
from exact.numbers import format_short

MAX_LABELS = 2**20  # of a variable, or listed for a frame
MAX_TABLE_ENTRIES = 2**26
MAX_TABLE_BYTES = 2**30

_DEFAULT_REMEDY = "work on coarser frames, or keep the factors apart and use local computation"


def check_size(
    entry_count: int, description: str, *, bits: int = 0, limit: int = MAX_TABLE_ENTRIES, remedy: str = _DEFAULT_REMEDY
) -> None:
    """Raise LimitError if `entry_count` exceeds `limit`, or if that many integers of `bits` bits take too much memory.

    The message names `description` and ends with `remedy`. With `bits=0` the memory is not checked.
    """
    if entry_count > limit:
        count_text = f"{entry_count:,}" if entry_count < 10**18 else format_short(entry_count)
        raise LimitError(f"{description} would have {count_text} entries, past the limit of {limit:,}; {remedy}")
    byte_count = entry_count * (40 + bits // 7)
    if bits and byte_count > MAX_TABLE_BYTES:
        raise LimitError(
            f"{description} would have {entry_count:,} entries of {bits:,} bits, about {byte_count / 2**30:,.1f} GiB, "
            f"past the limit of {MAX_TABLE_BYTES >> 30} GiB; {remedy}"
        )

"""The memory limit of local computation."""

from fractions import Fraction

from exact.errors import LimitError
from exact.numbers import decimal_text

MAX_MEMORY_BYTES = 2**31  # of all the tables of one computation


def estimate_table_bytes(entry_count: int, bits: int) -> int:
    """Return the approximate size in bytes of a table of `entry_count` numerators of `bits` bits."""
    return entry_count * (8 if bits < 64 else 40 + bits // 7)


def check_memory(byte_count: int) -> None:
    if byte_count > MAX_MEMORY_BYTES:
        raise LimitError(
            f"the exact tables would take about {decimal_text(Fraction(byte_count, 2**30), 3)} GiB, past the limit of "
            f"{MAX_MEMORY_BYTES >> 30} GiB; observe more variables, or use a model with fewer links or shorter numbers"
        )

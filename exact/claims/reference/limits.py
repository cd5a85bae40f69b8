"""Limits on the size of a value during evaluation, which bound memory and the time between two deadline checks."""

from exact.budget import SizeLimitExceeded

LONG_NUMBER_BITS = 4_096  # only longer numbers count towards MAX_NUMBER_BITS
MAX_NUMBER_BITS = 200_000
MAX_ITEMS = 2**20


def check_item_count(count: int) -> int:
    """Return `count`, after checking that it does not exceed MAX_ITEMS."""
    if count > MAX_ITEMS:
        raise SizeLimitExceeded(f"a collection or a valuation has more than the limit of {MAX_ITEMS:,} items")
    return count

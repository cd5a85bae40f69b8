"""The sign domain: a set of possible signs is a bitmask."""

Signs = int
NEGATIVE, ZERO, POSITIVE = 1, 2, 4
NON_POSITIVE, NON_ZERO, NON_NEGATIVE, ANY_SIGN = NEGATIVE | ZERO, NEGATIVE | POSITIVE, ZERO | POSITIVE, 7


def negate_signs(signs: Signs) -> Signs:
    return signs & ZERO | (signs & NEGATIVE) << 2 | (signs & POSITIVE) >> 2


def _multiply_signs(a: Signs, b: Signs) -> Signs:
    return (b if a & POSITIVE else 0) | (negate_signs(b) if a & NEGATIVE else 0) | (ZERO if a & ZERO and b else 0)


SIGN_PRODUCTS = [[_multiply_signs(a, b) for b in range(8)] for a in range(8)]


def square_signs(signs: Signs) -> Signs:
    return signs & ZERO | (POSITIVE if signs & NON_ZERO else 0)


def get_sign(number: object) -> Signs:
    return POSITIVE if number > 0 else NEGATIVE if number < 0 else ZERO  # type: ignore[operator]

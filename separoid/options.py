"""The limits and resources of a check."""

import math
import os
from dataclasses import dataclass

from exact.claims.terms import Claim
from exact.errors import SeparoidError


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    time: float = 10  # seconds for each claim; math.inf leaves the end to `worlds` and `samples`
    worlds: int | None = None
    proof: bool = True
    max_sum_work: int | None = None  # of one search in the calculus of sums; None derives it from `time`
    workers: int | None = None  # None is all cores
    scheduler: str | None = None  # the address of a Dask scheduler
    checkpoint: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if not 0 < self.time <= math.inf:
            raise SeparoidError(f"the time is {self.time}; give a number of seconds above 0")
        for name, count in (("worlds", self.worlds), ("workers", self.workers)):
            if count is not None and count < 1:
                raise SeparoidError(f"the number of {name} is {count}; give 1 or more")

    def validate_for_claims(self, claims: list[Claim]) -> None:
        """Raise `SeparoidError` if a checkpoint is requested and `claims` is not a single ordinary claim."""
        if self.checkpoint and (len(claims) > 1 or claims[0].is_schema):
            raise SeparoidError(
                "a checkpoint holds the search for one claim that is not a schema; choose it with --claim"
            )

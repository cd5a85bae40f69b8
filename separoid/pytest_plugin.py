"""Lets pytest collect `.claim` files. A claim passes when its verdict is the expected one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

lazy from exact.claims.reader import load_claims
lazy from exact.claims.terms import Claim
lazy from exact.errors import InternalError, SeparoidError
lazy from exact.messages import escape_unprintable
lazy from separoid.options import CheckOptions
lazy from separoid.pipeline import check_claim


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("separoid")
    group.addoption("--claim-time", type=float, default=10, metavar="SECONDS", help="the budget for each claim")
    group.addoption("--claim-worlds", type=int, metavar="N", help="search claims up to this size only")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return ClaimFileCollector.from_parent(parent, path=file_path) if file_path.suffix == ".claim" else None


class ClaimFileCollector(pytest.File):
    def collect(self) -> Iterator[ClaimItem]:
        try:
            claims = load_claims(self.path)
        except SeparoidError as error:
            raise self.CollectError(escape_unprintable(str(error))) from None
        return (ClaimItem.from_parent(self, name=claim.name, claim=claim) for claim in claims)


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, **options: Any) -> None:
        super().__init__(**options)
        self.claim = claim

    def runtest(self) -> None:
        try:
            options = CheckOptions(
                time=self.config.getoption("claim_time"), worlds=self.config.getoption("claim_worlds")
            )
            result = check_claim(self.claim, options)
        except (SeparoidError, InternalError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if result.interrupted:
            raise KeyboardInterrupt
        self.user_properties.append(("verdict", f"{result.verdict}: {result.summary}"))
        if not result.as_expected:
            pytest.fail(str(result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.location.line - 1 if self.claim.location else 0, self.name

import subprocess
import sys

import pytest

from exact import tactics
from exact.budget import Budget, WorkLimitExceeded
from exact.tactics import Portfolio, Tactic, TacticStatistics, disable_tactics


@pytest.fixture(autouse=True)
def empty_registry(monkeypatch):
    monkeypatch.setattr(tactics, "STATISTICS", {})


def create_divisor_tactic(divisor, **options):
    """Return a tactic that charges `divisor` units, and gives `divisor` if it divides the goal."""

    def find_divisor(number, budget):
        budget.charge_work(divisor)
        return None if number % divisor else divisor

    return Tactic(f"test.{divisor}", find_divisor, **options)


def test_a_portfolio_stops_at_the_first_success_and_counts_each_tactic():
    two, three, five = (create_divisor_tactic(divisor) for divisor in (2, 3, 5))
    portfolio = Portfolio(two, three, five)
    assert [portfolio.run(number, Budget()) for number in (6, 15, 7)] == [2, 3, None]
    assert [tactic.statistics for tactic in portfolio.tactics] == [
        TacticStatistics(calls=3, work=6, successes=1),
        TacticStatistics(calls=2, work=6, successes=1),
        TacticStatistics(calls=1, work=5, successes=0),
    ]


def test_a_tactic_is_not_called_if_its_precondition_fails():
    tactic = create_divisor_tactic(2, precondition=lambda number: number > 2)
    assert (tactic.run(2, Budget()), tactic.run(4, Budget()), tactic.statistics.calls) == (None, 2, 1)


def test_only_a_tactic_with_its_own_work_limit_lets_the_portfolio_continue():
    limited, unlimited = create_divisor_tactic(3, work_limit=lambda _: 2), create_divisor_tactic(2)
    assert Portfolio(limited, unlimited).run(6, Budget(10)) == 2
    with pytest.raises(WorkLimitExceeded):
        Portfolio(unlimited, limited).run(6, Budget(1))


def test_a_tactic_is_disabled_in_child_processes_and_only_inside_the_block():
    tactic = create_divisor_tactic(2)
    script = "from exact.tactics import Tactic; print(Tactic('test.2', print).is_applicable(0))"

    def is_applicable_in_child():
        return subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"

    with disable_tactics("test.2"):
        assert (tactic.run(4, Budget()), is_applicable_in_child()) == (None, False)
    assert (tactic.run(4, Budget()), is_applicable_in_child()) == (2, True)


def test_duplicate_and_unknown_names_are_rejected():
    create_divisor_tactic(2)
    with pytest.raises(ValueError, match="already exists"):
        create_divisor_tactic(2)
    with pytest.raises(ValueError, match=r"no tactic named 'test\.3'"), disable_tactics("test.3"):
        pass

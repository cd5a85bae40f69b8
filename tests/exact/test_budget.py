from time import monotonic

import pytest

from exact.budget import Budget, DeadlineExceeded, WorkLimitExceeded


def test_a_charge_above_the_limit_is_rejected_and_not_counted():
    budget = Budget(10)
    budget.charge_work(7)
    with pytest.raises(WorkLimitExceeded):
        budget.charge_work(4)
    budget.charge_work(3)
    assert (budget.spent_work, budget.remaining_work) == (10, 0)


def test_the_work_of_a_child_counts_in_every_ancestor():
    root = Budget(100)
    child = root.create_child(60)
    grandchild = child.create_child(1000)
    grandchild.charge_work(50)
    with pytest.raises(WorkLimitExceeded):
        grandchild.charge_work(11)
    grandchild.record_work(20)
    assert [budget.remaining_work for budget in (root, child, grandchild)] == [30, -10, -10]


def test_a_past_deadline_stops_a_child_before_its_work_limit():
    child = Budget(deadline=monotonic() - 1).create_child(0)
    assert child.remaining_seconds == 0
    for action in (child.check_deadline, child.charge_work):
        with pytest.raises(DeadlineExceeded):
            action()


def test_a_timeout_counts_from_now_and_none_is_unlimited():
    assert 500 < Budget.from_timeout(1000).remaining_seconds <= 1000
    assert Budget.from_timeout(None).remaining_seconds == float("inf")


def test_a_child_inherits_the_limit_on_one_step():
    child = Budget(100, max_step_work=10).create_child(50)
    child.charge_work(10)
    with pytest.raises(WorkLimitExceeded):
        child.charge_work(11)

"""Budgets for work that calls FLINT."""

from exact.budget import Budget

MAX_STEP_WORK = 200_000  # about 0.2 s; a FLINT call cannot be interrupted


def create_budget(work_limit: int, deadline: float | None = None) -> Budget:
    """Return a budget of `work_limit` units until `deadline`, which rejects a single step above `MAX_STEP_WORK`."""
    return Budget(work_limit, deadline, max_step_work=MAX_STEP_WORK)

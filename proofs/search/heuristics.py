"""Decorators that make a heuristic of the proof search a named `Tactic`, which has counters and can be disabled."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Concatenate, Protocol

from exact.budget import Budget
from exact.tactics import Tactic
from proofs.search.recorder import ProofRecorder


class HasBudget(Protocol):
    @property
    def budget(self) -> Budget: ...


class TacticDecorator(Protocol):
    def __call__[State: HasBudget, **P, R](
        self, function: Callable[Concatenate[State, P], R], /
    ) -> Callable[Concatenate[State, P], R | None]: ...


def register_tactic(name: str) -> TacticDecorator:
    """Return a decorator that runs a function as the tactic `name`, on the budget of its first argument.

    The function returns a true value if it succeeds. While the tactic is disabled, the call returns None.
    """

    def decorate[State: HasBudget, **P, R](
        function: Callable[Concatenate[State, P], R],
    ) -> Callable[Concatenate[State, P], R | None]:
        tactic = Tactic[Callable[[], R], R](name, lambda call, _: call())

        @wraps(function)
        def run_tactic(state: State, /, *args: P.args, **keywords: P.kwargs) -> R | None:
            return tactic.run(partial(function, state, *args, **keywords), state.budget)

        return run_tactic

    return decorate


def register_derivation(name: str) -> Callable[[Callable[[ProofRecorder], None]], Callable[[ProofRecorder], None]]:
    """Return a decorator that runs a derivation of facts as the tactic `name`, which succeeds if it adds a step."""

    def decorate(derive_facts: Callable[[ProofRecorder], None]) -> Callable[[ProofRecorder], None]:
        def add_steps(recorder: ProofRecorder, _: Budget) -> bool:
            step_count = len(recorder.steps)
            derive_facts(recorder)
            return len(recorder.steps) > step_count

        tactic = Tactic(name, add_steps)

        @wraps(derive_facts)
        def run_tactic(recorder: ProofRecorder) -> None:
            tactic.run(recorder, recorder.budget)

        return run_tactic

    return decorate

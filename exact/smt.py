"""z3 on the real numbers: SMT-LIB text in, fractions out, and a call that can be cancelled at any moment.

Every z3 object is created, used and freed in a background thread. z3 ignores its timeout in parts of its arithmetic,
and its Python layer loses a KeyboardInterrupt that arrives in a destructor or in the conversion of an argument.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from threading import Thread
from time import monotonic
from typing import Any, Literal

import z3

from exact.numbers import exact_text, make_ratio, parse_ratio

MAX_STEPS = 2**31  # z3 stores its resource limit in 32 bits
POLL_SECONDS = 0.02
CANCEL_SECONDS = 0.3  # how long z3 may take to stop before its thread is abandoned


@dataclass(frozen=True)
class Query:
    """An SMT-LIB `script` for one z3 `tactic`, which may take `max_steps` of z3's deterministic resource count.

    `outputs` are the variables whose values are returned. An irrational value is rounded to `digits` decimal places.
    """

    script: str
    outputs: Sequence[str]
    tactic: str
    max_steps: int
    seed: int = 0
    digits: int = 12


@dataclass(frozen=True)
class Solution:
    """The answer to a query, and the `steps` that it took.

    If `status` is "sat", `values` has a number for each output. Those in `irrational` are rounded there, and
    `irrational` gives their exact SMT-LIB terms.
    """

    status: Literal["sat", "unsat", "unknown"]
    steps: int
    values: Mapping[str, Fraction] = field(default_factory=dict)
    irrational: Mapping[str, str] = field(default_factory=dict)


class Solver:
    """A sequence of queries in one z3 context, so that no answer depends on the queries of another solver."""

    def __init__(self) -> None:
        self._context_key = object()

    def solve(self, query: Query, check_budget: Callable[[], object]) -> Solution:
        """Answer `query`. `check_budget` is called every `POLL_SECONDS`, and cancels the query by raising."""
        check_budget()
        job = _Job(query, self._context_key)
        thread = Thread(target=job.run, daemon=True)
        try:
            thread.start()
            thread.join(POLL_SECONDS)
            while thread.is_alive():
                check_budget()
                thread.join(POLL_SECONDS)
        except BaseException:
            self._context_key, job.is_cancelled = object(), True
            deadline = monotonic() + CANCEL_SECONDS
            while thread.is_alive() and monotonic() < deadline:
                job.interrupt()
                thread.join(POLL_SECONDS)
            raise
        return job.future.result()


def declare_variables(names: Iterable[str]) -> str:
    """Return the SMT-LIB declarations of the real variables `names`."""
    return "\n".join(f"(declare-const {name} Real)" for name in names)


def format_number(numerator: int, denominator: int) -> str:
    """Return the SMT-LIB term for `numerator` over the positive `denominator`, at any length."""
    magnitude = f"(/ {exact_text(abs(numerator))}.0 {exact_text(denominator)}.0)"
    return f"(- {magnitude})" if numerator < 0 else magnitude


def format_sum(terms: Iterable[str]) -> str:
    """Return the SMT-LIB sum of any number of `terms`."""
    return f"(+ 0.0 {' '.join(terms)})"


class _Context:
    def __init__(self) -> None:
        self.native, self.steps = z3.Context(), 0


@lru_cache(maxsize=1)
def _get_context(key: object) -> _Context:
    """Return the context for `key`. Evicting the last one here frees it in a background thread."""
    return _Context()


class _Job:
    def __init__(self, query: Query, context_key: object) -> None:
        self.future: Future[Solution] = Future()
        self.is_cancelled = False
        self._query, self._context_key = query, context_key
        self._context: _Context | None = None

    def run(self) -> None:
        """Solve the query on the calling thread, and deliver the solution or the error through `future`."""
        try:
            self._context = _get_context(self._context_key)
            self.future.set_result(self._solve(self._context))
        except Exception as error:
            self.future.set_exception(error.with_traceback(None))
        finally:
            self._context = None

    def interrupt(self) -> None:
        if context := self._context:
            with suppress(z3.Z3Exception):  # the error state of the cancelled call
                context.native.interrupt()

    def _solve(self, context: _Context) -> Solution:
        """Run z3 on the query in `context`, and read its outputs as fractions, approximated where irrational."""
        query = self._query
        solver = z3.Tactic(query.tactic, context.native).solver()
        solver.set(rlimit=min(query.max_steps, MAX_STEPS), ctrl_c=False)
        if query.seed:  # not every tactic takes one
            solver.set(random_seed=query.seed)
        solver.from_string(query.script)
        status = z3.unknown if self.is_cancelled else solver.check()
        total_steps = int(solver.statistics().get_key_value("rlimit count"))
        steps, context.steps = total_steps - context.steps, total_steps
        if status != z3.sat:
            return Solution("unsat" if status == z3.unsat else "unknown", steps)
        model, values, irrational = solver.model(), {}, {}
        for name in query.outputs:
            value = model.eval(z3.Real(name, context.native), model_completion=True)
            if z3.is_algebraic_value(value):
                irrational[name], value = value.sexpr(), value.approx(query.digits)
            values[name] = _read_fraction(value)
        return Solution("sat", steps, values, irrational)


def _read_fraction(numeral: Any) -> Fraction:
    text = numeral.as_string()
    fraction: Fraction = make_ratio(*parse_ratio(text, limit=len(text)))
    return fraction

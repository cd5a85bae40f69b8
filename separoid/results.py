"""The result of checking a claim, as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, NoReturn

from counterexamples.results import SemiringCoverage
from exact.claims.schemas import has_tree_parameter
from exact.claims.terms import Claim
from exact.messages import escape_unprintable
from separoid.witnesses.comparisons import ValueComparison, iter_comparison_lines, summarize_comparisons
from separoid.witnesses.witness import Witness
lazy from proofs.methods.proof import Proof
lazy from separoid.witnesses.library_values import build_library_values
lazy from separoid.witnesses.remedies import suggest_remedies
lazy from separoid.witnesses.text import iter_example_lines

Verdict = Literal["refuted", "partial", "proved", "bounded", "tested", "vacuous", "unknown", "reproduced", "differs"]

# The verdicts that meet each value of `expect`. Any other value is met by the verdict of that name alone.
_ACCEPTED_VERDICTS = {
    "holds": ("proved", "bounded", "tested", "reproduced"),
    "fails": ("refuted", "differs"),
    "tested": ("proved", "bounded", "tested"),
    "bounded": ("proved", "bounded"),
}


class CoverageStatistics(NamedTuple):
    """Which instances a search or a cross-check evaluated."""

    decided: int | None = None  # all values were decided up to this size; None if there was no search
    tried: int | None = None  # every configuration was sampled up to this size, and instances this large were met
    met: int = 0  # instances that met the assumptions
    undefined: int = 0  # instances on which an assertion was undefined
    one_sided: Witness | None = None  # an asserted equation has only one side defined here
    semirings: tuple[SemiringCoverage, ...] = ()  # those that a search tried, for a claim about every semiring


NO_COVERAGE = CoverageStatistics()


@dataclass(frozen=True, repr=False)
class Result:
    """A verdict on `claim` with its evidence. Each verdict has a factory; docs/verdicts.md defines the verdicts."""

    claim: Claim
    verdict: Verdict
    worlds: int | None = None
    seconds: float = 0.0
    counterexample: Witness | None = None
    smallest: bool = False
    undefined_example: Witness | None = None  # if partial: an assertion is undefined on it
    defined_result: Result | None = None  # how far the claim holds where it is defined, if that is not the verdict
    proof: Proof | None = None  # if partial, of the claim where it is defined
    scope: str | None = None  # the sizes of a schema that the verdict covers, if not all
    exhaustive: bool = False  # the claim has no larger instances
    where_defined: bool = False  # the verdict covers each assertion only where it is defined
    assumed_defined: tuple[str, ...] = ()  # the terms that a record of format 1 assumed to be defined
    reason: str | None = None
    obstacle: str = ""  # what stopped the proof of a claim that holds as far as it was checked
    interrupted: bool = False
    warnings: tuple[str, ...] = ()
    checkpoint_error: str | None = None  # why the search's final state could not be saved
    statistics: CoverageStatistics = NO_COVERAGE
    values: tuple[ValueComparison, ...] = ()  # of an `@example`: each computed value beside the stated one

    @staticmethod
    def make_refuted(
        claim: Claim,
        witness: Witness,
        worlds: int,
        statistics: CoverageStatistics = NO_COVERAGE,
        *,
        smallest: bool = False,
    ) -> Result:
        """Return `refuted`: an assertion of `claim` is false on `witness`, which has `worlds` worlds."""
        return Result(claim, "refuted", worlds, counterexample=witness, smallest=smallest, statistics=statistics)

    @staticmethod
    def make_partial(claim: Claim, witness: Witness, worlds: int, defined_result: Result | None) -> Result:
        """Return `partial`: `claim` is undefined on `witness`, and has `defined_result` where it is defined."""
        result = Result(claim, "partial", worlds, undefined_example=witness, defined_result=defined_result)
        if defined_result is None:
            return result
        return replace(
            result,
            proof=defined_result.proof,
            scope=defined_result.scope,
            interrupted=defined_result.interrupted,
            statistics=defined_result.statistics._replace(one_sided=None),
        )

    @staticmethod
    def make_proved(claim: Claim, proof: Proof, statistics: CoverageStatistics = NO_COVERAGE) -> Result:
        """Return `proved` by `proof`, or `bounded` if that covers only some sizes of the schema `claim`."""
        verdict: Verdict = "bounded" if proof.scope else "proved"
        return Result(claim, verdict, proof=proof, scope=proof.scope, statistics=statistics)

    @staticmethod
    def make_bounded(claim: Claim, statistics: CoverageStatistics, *, exhaustive: bool = False) -> Result:
        """Return `bounded` at the decided size of `statistics`. `exhaustive` says that no larger instance exists."""
        return Result(claim, "bounded", statistics.decided, exhaustive=exhaustive, statistics=statistics)

    @staticmethod
    def make_tested(claim: Claim, statistics: CoverageStatistics, reason: str | None = None) -> Result:
        """Return `tested` at the tried size of `statistics`. `reason` says why `claim` is not `bounded`."""
        return Result(claim, "tested", statistics.tried, reason=reason, statistics=statistics)

    @staticmethod
    def make_vacuous(claim: Claim, statistics: CoverageStatistics) -> Result:
        """Return `vacuous`: no instance up to the tried size of `statistics` meets the assumptions of `claim`."""
        return Result(claim, "vacuous", statistics.tried, statistics=statistics)

    @staticmethod
    def make_unknown(claim: Claim, reason: str | None, statistics: CoverageStatistics = NO_COVERAGE) -> Result:
        """Return `unknown`: no other verdict on `claim` is justified, for `reason`."""
        return Result(claim, "unknown", reason=reason, statistics=statistics)

    @staticmethod
    def make_compared(example: Claim, values: tuple[ValueComparison, ...]) -> Result:
        """Return `reproduced` or `differs` for `example`, all of whose assertions were evaluated into `values`."""
        return Result(example, "reproduced" if all(value.agrees for value in values) else "differs", values=values)

    @property
    def decided(self) -> int | None:
        return self.statistics.decided

    @property
    def tried(self) -> int | None:
        return self.statistics.tried

    @property
    def met(self) -> int:
        return self.statistics.met

    @property
    def undefined(self) -> int:
        return self.statistics.undefined

    @property
    def one_sided(self) -> Witness | None:
        return self.statistics.one_sided

    @property
    def name(self) -> str:
        return self.claim.name

    @property
    def holds(self) -> bool:
        """Whether it held as far as it was checked."""
        return self.verdict in _ACCEPTED_VERDICTS["holds"]

    @property
    def as_expected(self) -> bool:
        """Whether the verdict is the one that the claim expects, or a stronger one of its kind."""
        return self.verdict in _ACCEPTED_VERDICTS.get(self.claim.expect, [self.claim.expect])

    @property
    def example(self) -> Witness | None:
        """The instance that the verdict `refuted` or `partial` is based on."""
        return self.counterexample or self.undefined_example

    @property
    def witness(self) -> dict[str, Any] | None:
        return self.example.to_json() if self.example else None

    @property
    def witness_values(self) -> dict[str, Any] | None:
        """The witness as values of the library, by parameter name. `separoid.evaluate` accepts them."""
        return build_library_values(self.example.claim, self.example.instance) if self.example else None

    @property
    def remedies(self) -> tuple[str, ...]:
        """If the verdict is `partial`, the two ways to put the undefined instances outside the claim."""
        return suggest_remedies(self.undefined_example) if self.undefined_example else ()

    @property
    def summary(self) -> str:
        """What the verdict covers, to follow the verdict on one line."""
        is_qualified = self.holds and self.where_defined
        text = ", ".join([self._coverage, *["where defined"] * is_qualified])
        if (defined := self.defined_result) is not None:
            text += f"; where defined, {defined.verdict}: {defined._coverage}"
        return text

    @property
    def _coverage(self) -> str:
        """The instances that the verdict covers, as a phrase."""
        if self.values:
            return summarize_comparisons(self.values)
        size = f"{self.worlds} world{'s' * (self.worlds != 1)}"
        met = f"{self.met:,} instance{'s' * (self.met != 1)} met the assumptions"
        decided = f"; all values decided up to {self.decided}" if self.decided else ""
        case = f", for {self.example.case}" if self.example and self.example.case else ""
        of_any_size = ", and every tree" if has_tree_parameter(self.claim) else ", and every n"
        every_size = of_any_size if self.claim.is_schema and not self.scope else ""
        semirings = f"in every {self.claim.semiring_type}"
        all_frames = f"{semirings}, " * bool(self.claim.semiring_type) + "for all finite frames"
        tried = f"up to {size}"
        if self.statistics.semirings:
            (order, _, worlds), *others = self.statistics.semirings
            tried = f"{semirings} with {order} elements up to {worlds} world{'s' * (worlds != 1)}"
            tried += "".join(f", with {order} up to {worlds}" for order, _, worlds in others)
        all_values = "for all values; there are no other frames" if self.exhaustive else f"for all values up to {size}"
        text = {
            "refuted": f"{'smallest ' * self.smallest}counterexample with {size}{case}",
            "partial": f"an assertion is undefined on an instance with {size}{case}",
            "proved": all_frames + every_size,
            "bounded": all_frames if self.proof else all_values,
            "tested": f"no counterexample among the values tried {tried}{decided}; {met}",
            "vacuous": f"no instance tried {tried} meets the assumptions"
            + " with every assertion defined" * bool(self.undefined),
            "unknown": str(self.reason),
        }[self.verdict]
        return text + f", for {self.scope} only" * bool(self.scope and self.verdict != "partial")

    def format_report(self) -> tuple[str, str, str]:
        """Return the text of this result in three parts: the padded verdict, the claim's name, and the rest."""
        source = f" ({self.claim.source})" if self.claim.source else ""
        description = escape_unprintable(f"{source}: {self.summary}").replace("\n", " ")
        if (expect := self.claim.expect) not in ("holds", "reproduced"):
            unmet = "expected to fail" if expect == "fails" else f"expected: {expect}"
            description += f" ({'as expected' if self.as_expected else unmet})"
        details = "".join(f"\n    {escape_unprintable(line)}" for line in self.iter_detail_lines())
        return f"{self.verdict:7} ", escape_unprintable(self.name), description + details

    def iter_detail_lines(self) -> Iterator[str]:
        """Yield the lines under the headline: warnings, mismatches, the counterexample and undefined instances."""
        yield from (f"warning: {warning}" for warning in self.warnings)
        if self.checkpoint_error:
            yield f"the checkpoint is out of date: {self.checkpoint_error}"
        yield from iter_comparison_lines([value for value in self.values if not value.agrees])
        if self.counterexample:
            yield from iter_example_lines(self.counterexample)
            if self.claim.semiring_type and self.tried is not None and not self.smallest:
                yield "a smaller one may exist: no search covers every semiring"
            elif self.decided is not None and not self.smallest:
                yield f"a smaller one may exist: all values were decided up to size {self.decided}"
        elif self.undefined_example:
            yield from iter_example_lines(self.undefined_example)
            yield "to leave such instances out, do one of these:"
            yield from (f"  {remedy}" for remedy in self.remedies)
        elif self.undefined:
            yield f"an assertion was undefined on {self.undefined:,} instances, and all were true on {self.met:,}"
            if self.one_sided:
                yield "only one side of the equation is defined for:"
                yield from (f"  {line}" for line in iter_example_lines(self.one_sided))
        if self.obstacle:
            yield f"it is not proved: {self.obstacle}"
        if self.reason and self.verdict == "tested":
            yield f"it is not bounded: {self.reason}"
        if self.interrupted and self.verdict != "unknown":
            yield "interrupted: this is what was known so far"

    def to_json(self) -> dict[str, Any]:
        """Return the object that `--json` prints for this result."""
        document = {"claim": self.name, "source": self.claim.source, "verdict": self.verdict, "worlds": self.worlds}
        optional = {
            "values": [value.to_json() for value in self.values],
            "scope": self.scope,
            "case": self.example and self.example.case and self.example.case._asdict(),
            "defined_result": self.defined_result is not None and self.defined_result._coverage_to_json(),
            "remedies": list(self.remedies),
            "exhaustive": self.exhaustive,
            "where_defined": self.holds and self.where_defined,
            "assumed_defined": list(self.assumed_defined),
            "undefined": self.undefined,
            "one_sided": self.one_sided and self.one_sided.to_json(),
            "reason": self.reason,
            "obstacle": self.obstacle,
            "interrupted": self.interrupted,
            "warnings": list(self.warnings),
            "checkpoint_error": self.checkpoint_error,
            "semirings_tried": not self.counterexample and [each._asdict() for each in self.statistics.semirings],
        }
        return {
            **document,
            **({"smallest": self.smallest} if self.counterexample else {}),
            **({"witness": self.witness} if self.example else {}),
            **({} if self.tried is None else {"decided": self.decided, "tried": self.tried, "met": self.met}),
            **{key: value for key, value in optional.items() if value},
            "expect": self.claim.expect,
            "as_expected": self.as_expected,
            "seconds": round(self.seconds, 4),
        }

    def _coverage_to_json(self) -> dict[str, Any]:
        optional = {"scope": self.scope, "exhaustive": self.exhaustive, "reason": self.reason}
        return {
            "verdict": self.verdict,
            "worlds": self.worlds,
            **{key: value for key, value in optional.items() if value},
        }

    def __bool__(self) -> NoReturn:
        raise TypeError(f"a result is not true or false; test its verdict (here {self.verdict!r}), or use .holds")

    def __repr__(self) -> str:
        return f"<{self.name}: {self.verdict}, {self.summary}>"

    def __str__(self) -> str:
        return "".join(self.format_report())

"""The data model of an audited paper: its claims, worked examples and findings. No verdict is stored here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from inspect import getdoc
from pathlib import Path
from typing import Literal, NamedTuple


class ExampleValue(NamedTuple):
    """One line of a worked example. It is reproduced when `computed == stated`; both are shown with `str`."""

    label: str
    computed: object
    stated: object


@dataclass(frozen=True)
class WorkedExample:
    """A function that yields computed values, each paired with the value that the paper states."""

    name: str
    source: str
    doc: str
    expect: Literal["reproduced", "differs"]
    compute_values: Callable[[], Iterable[ExampleValue]]


def worked_example(
    *, source: str, expect: Literal["reproduced", "differs"] = "reproduced"
) -> Callable[[Callable[[], Iterable[ExampleValue]]], WorkedExample]:
    """Return a decorator that turns a generator of `ExampleValue`s into a `WorkedExample`.

    `source` cites the paper, `expect` is the expected outcome, and the generator's docstring is the statement.
    """

    def decorate(compute_values: Callable[[], Iterable[ExampleValue]]) -> WorkedExample:
        # The example takes the function's name in its module. With this name the function is still pickled by
        # reference for a worker; by value it would fail on a lazy import among its globals.
        compute_values.__qualname__ += ".compute_values"
        return WorkedExample(compute_values.__name__, source, getdoc(compute_values) or "", expect, compute_values)

    return decorate


@dataclass(frozen=True)
class PaperSection:
    """A part of a paper: the claims of one file, then the worked examples."""

    title: str
    claims_path: Path | None = None
    examples: tuple[WorkedExample, ...] = ()


class Severity(StrEnum):
    """The severity of a finding, in descending order."""

    SUBSTANCE = "error of substance"  # the statement is false, and what is true is a different statement
    CONDITION = "missing side condition"  # true with a condition that the authors may well have had in mind
    MISPRINT = "misprint"  # the context shows what was meant; it may be the fault of our copy alone
    REMARK = "remark"  # nothing is wrong: more is true than is stated, or the statement cannot be checked


@dataclass(frozen=True)
class Finding:
    """A defect of the statement at `location`, as printed in our copy. `evidence` and `repaired` name entries."""

    location: str
    severity: Severity
    problem: str
    evidence: tuple[str, ...] = ()
    repair: str = ""
    repaired: tuple[str, ...] = ()  # all of them hold

    @property
    def entry_names(self) -> tuple[str, ...]:
        return self.evidence + self.repaired

    def to_json(self) -> dict[str, object]:
        return {
            "place": self.location,
            "kind": self.severity,
            "trouble": self.problem,
            "evidence": self.evidence,
            "repair": self.repair,
            "repaired": self.repaired,
        }

    def cites_entry(self, entry_name: str) -> bool:
        """Whether the evidence or the repair includes the entry called `entry_name`."""
        return any(matches_entry(name, entry_name) for name in self.entry_names)


@dataclass(frozen=True)
class Paper:
    """An audited paper. Its entries are claims, such as `theorem_5` or `a4[Potential]`, and worked examples.

    The name of an entry is unique within the paper.
    """

    name: str
    authors: str
    title: str
    sections: tuple[PaperSection, ...]
    findings: tuple[Finding, ...]
    # The algebras in which a claim over several of them is expected to fail, such as "a4[Potential]".
    expected_failures: tuple[str, ...] = ()
    # Why a claim that holds is not proved. A name without brackets covers all the algebras of the claim.
    unproved_reasons: Mapping[str, str] = field(default_factory=dict)
    # Formulas show a marginal as π_Λ(p) and t_Λ(m), or as p^↓Λ.
    notation: Literal["operator", "arrow"] = "operator"

    @property
    def initial(self) -> str:
        return self.name[0].upper()

    @property
    def findings_by_label(self) -> dict[str, Finding]:
        """The findings in descending severity, keyed by the paper's initial and a serial number."""
        findings = sorted(self.findings, key=lambda finding: list(Severity).index(finding.severity))
        return {f"{self.initial}{number}": finding for number, finding in enumerate(findings, 1)}


def matches_entry(name: str, entry_name: str) -> bool:
    """Whether `name` selects `entry_name`. A name without brackets selects a claim in all its algebras."""
    return name in (entry_name, entry_name.partition("[")[0])

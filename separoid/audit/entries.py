"""The results of the audit, as plain data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from proofs.papers.catalogue import Finding, Paper, matches_entry
from separoid.results import Result
from separoid.witnesses.comparisons import ValueComparison, summarize_comparisons

# The strongest first.
VERDICTS = ("proved", "bounded", "tested", "reproduced", "partial", "refuted", "differs", "vacuous", "unknown")


@dataclass(frozen=True)
class WorkedExampleResult:
    """The result of a worked example in Python, for what an `@example` cannot express."""

    name: str
    source: str
    doc: str
    expect: str
    values: tuple[ValueComparison, ...]
    seconds: float

    @property
    def verdict(self) -> str:
        return "reproduced" if self.values and all(value.agrees for value in self.values) else "differs"

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expect

    @property
    def summary(self) -> str:
        """How many values agree with the paper, as a phrase."""
        return summarize_comparisons(self.values)

    def to_json(self) -> dict[str, Any]:
        return {
            "claim": self.name,
            "source": self.source,
            "verdict": self.verdict,
            "worlds": None,
            "values": [value.to_json() for value in self.values],
            "expect": self.expect,
            "seconds": round(self.seconds, 4),
        }


class DifferentialRun(NamedTuple):
    """One differential test of the library against the reference evaluator, on an instance of a claim."""

    universe_name: str
    meets_assumptions: bool
    operation_count: int

    def to_json(self) -> dict[str, Any]:
        return {"on": self.universe_name, "met": self.meets_assumptions, "operations": self.operation_count}


@dataclass(frozen=True)
class AuditEntry:
    """The result for one claim or worked example, with its differential tests."""

    result: Result | WorkedExampleResult
    runs: tuple[DifferentialRun, ...] = ()
    unproved_reason: str = ""  # for a claim that holds but is not proved
    error: str = ""  # a defect of the library or of a method

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def verdict(self) -> str:
        return self.result.verdict

    @property
    def source(self) -> str:
        return self.result.source if isinstance(self.result, WorkedExampleResult) else self.result.claim.source or ""

    @property
    def doc(self) -> str:
        return " ".join(
            (self.result.doc if isinstance(self.result, WorkedExampleResult) else self.result.claim.doc).split()
        )

    @property
    def as_expected(self) -> bool:
        return self.result.as_expected and not self.error

    @property
    def runs_summary(self) -> str:
        """A sentence on what the differential tests covered, or "" if there were none."""
        universes = ", ".join(
            run.universe_name + " (assumptions not met)" * (not run.meets_assumptions) for run in self.runs
        )
        operation_count = sum(run.operation_count for run in self.runs)
        return (
            universes
            and f"Run on {universes}: the library agrees with the reference evaluator on {operation_count} operations."
        )

    def to_json(self) -> dict[str, Any]:
        optional = {
            "why_not_proved": self.unproved_reason,
            "runs": [run.to_json() for run in self.runs],
            "fault": self.error,
        }
        return {**self.result.to_json(), **{k: v for k, v in optional.items() if v}, "as_expected": self.as_expected}


@dataclass(frozen=True)
class PaperAudit:
    """A paper with its entries, keyed by section title."""

    paper: Paper
    sections: dict[str, list[AuditEntry]]

    @property
    def entries(self) -> list[AuditEntry]:
        return [entry for entries in self.sections.values() for entry in entries]

    @cached_property
    def findings(self) -> dict[str, Finding]:
        """The paper's findings by label, without those that cite an entry that was not checked."""
        findings = self.paper.findings_by_label.items()
        return {
            label: finding
            for label, finding in findings
            if all(self.select_entries([name]) for name in finding.entry_names)
        }

    def select_entries(self, names: Iterable[str]) -> list[AuditEntry]:
        """Return the entries that `names` select, in the order of `names`."""
        return [entry for name in names for entry in self.entries if matches_entry(name, entry.name)]


def count_verdicts(entries: Iterable[AuditEntry]) -> dict[str, int]:
    """Return the number of `entries` with each verdict that occurs, strongest first."""
    counts = Counter(entry.verdict for entry in entries)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def summarize_verdicts(entries: list[AuditEntry]) -> str:
    """Return the verdicts of `entries` as a short phrase, with the size of the smallest counterexample."""
    sizes = [e.result.worlds or 0 for e in entries if isinstance(e.result, Result) and e.verdict == "refuted"]
    refuted = f"refuted at {min(sizes)} world{'s' * (min(sizes) != 1)}" if sizes else ""
    return ", ".join(refuted if verdict == "refuted" else verdict for verdict in count_verdicts(entries))


def audit_to_json(audit: list[PaperAudit]) -> dict[str, Any]:
    """Return the entries and findings of `audit` as the document that `--json` prints."""
    return {
        "results": [
            {**entry.to_json(), "paper": paper_audit.paper.name}
            for paper_audit in audit
            for entry in paper_audit.entries
        ],
        "findings": [
            {"paper": paper_audit.paper.name, "label": label, **finding.to_json()}
            for paper_audit in audit
            for label, finding in paper_audit.findings.items()
        ],
    }

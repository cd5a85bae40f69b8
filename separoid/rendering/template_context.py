"""The template environment and the helper functions that all reports share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from proofs.papers.catalogue import Paper, Severity
from separoid.audit.entries import AuditEntry, PaperAudit, count_verdicts, summarize_verdicts
from separoid.rendering.counterexample_view import build_counterexample_view
from separoid.rendering.proof_steps import build_proof_outline
from separoid.rendering.statements import typeset_claim
from separoid.results import Result


class VerdictMatrix(NamedTuple):
    """The claims that were checked in several algebras. Each row maps an algebra to the claim's entry."""

    algebras: list[str]
    rows: list[dict[str, AuditEntry]]


def build_verdict_matrix(entries: Sequence[AuditEntry]) -> VerdictMatrix:
    """Return the `entries` whose names have an algebra in brackets, grouped by claim."""
    rows: dict[object, dict[str, AuditEntry]] = {}
    for entry in entries:
        name, _, algebra = entry.name.partition("[")
        if algebra and isinstance(entry.result, Result):
            rows.setdefault((name, entry.result.claim.location), {})[algebra[:-1]] = entry
    return VerdictMatrix(list(dict.fromkeys(algebra for row in rows.values() for algebra in row)), list(rows.values()))


def wrap_results_as_audit(results: Sequence[Result]) -> list[PaperAudit]:
    """Return `results` as the audit of a paper that has no findings, with a section for each file."""
    sections: dict[str, list[AuditEntry]] = {}
    for result in results:
        sections.setdefault(Path(result.claim.location.file).name if result.claim.location else "", []).append(
            AuditEntry(result)
        )
    return [PaperAudit(Paper(name="claims", authors="", title="", sections=(), findings=()), sections)]


def get_source_prefix(paper_audit: PaperAudit) -> str:
    """Return the authors' names if every source in `paper_audit` starts with them, and otherwise ""."""
    prefixes = {entry.source.partition(", ")[0] for entry in paper_audit.entries}
    return f"{prefixes.pop()}, " if len(prefixes) == 1 and paper_audit.paper.authors else ""


def format_source(entry: AuditEntry, authors: str) -> str:
    """Return the source of `entry` without the prefix `authors`, capitalized."""
    rest = entry.source.removeprefix(authors)
    return rest[:1].upper() + rest[1:] if authors else rest


def create_environment(**options: Any) -> Environment:
    """Return a Jinja environment with the reports' helper functions. `options` go to its constructor."""
    templates = Environment(
        loader=PackageLoader("separoid.rendering"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    helpers = (
        summarize_verdicts,
        build_counterexample_view,
        build_verdict_matrix,
        build_proof_outline,
        format_source,
        get_source_prefix,
        typeset_claim,
        count_verdicts,
    )
    templates.globals.update({helper.__name__: helper for helper in helpers}, Severity=Severity)
    templates.tests["claim"] = lambda entry: isinstance(entry.result, Result)
    return templates

"""Runs the entries of the audit in a process pool. Sizes and sample counts bound the work, and no clock does."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from time import monotonic
from typing import NamedTuple

from exact.claims import schemas
from exact.claims.reader import load_claims
from exact.claims.reference.examples import build_example_instance
from exact.claims.terms import Claim
from exact.errors import SeparoidError
from exact.messages import suggest_name
from exact.process_pool import map_in_order
from proofs.papers import PAPER_NAMES, load_paper
from proofs.papers.catalogue import Paper, WorkedExample, matches_entry
from separoid.audit.differential import DifferentialTestError, run_differential_test
from separoid.audit.entries import AuditEntry, DifferentialRun, PaperAudit, WorkedExampleResult
from separoid.audit.instances import generate_instance
from separoid.audit.universes import get_universe
from separoid.options import CheckOptions
from separoid.pipeline import check_claim
from separoid.results import Result
from separoid.witnesses.comparisons import ValueComparison

UNPROVED_ENTRY_SUM_WORK = 10_000  # the search in the calculus of sums is known to fail on these entries
DEFAULT_WORLDS, DEFAULT_SAMPLES = 5, 8  # unless the claim sets its own
UNIVERSE_SHAPES = ((2, 3), (2, 2, 2), (5,))
SCHEMA_CASE_SIZE = 3  # of the case of a schema that gets the differential test

type EntryKey = tuple[str, int]  # the name of a paper and the index of an entry


class AuditTask(NamedTuple):
    """One claim or worked example of `paper`, with the title of its section."""

    paper: Paper
    section: str
    subject: Claim | WorkedExample


@cache
def load_tasks(paper_name: str) -> list[AuditTask]:
    """Return a task for each claim and worked example of the paper `paper_name`, in order."""
    paper = load_paper(paper_name)
    return [
        AuditTask(paper, section.title, subject)
        for section in paper.sections
        for subject in [*(load_claims(section.claims_path) if section.claims_path else ()), *section.examples]
    ]


def _run_example(example: WorkedExample) -> AuditEntry:
    """Compute the values of `example`. An exception becomes the entry's error."""
    start, values, error_message = monotonic(), [], ""
    try:
        for label, computed, stated in example.compute_values():
            values.append(ValueComparison(label, str(computed), str(stated), bool(computed == stated)))
    except Exception as error:  # a broken library is a result of the audit
        error_message = f"the example raises {error!r}"
    result = WorkedExampleResult(
        example.name, example.source, example.doc, example.expect, tuple(values), monotonic() - start
    )
    return AuditEntry(result, error=error_message)


def _audit_claim(paper: Paper, claim: Claim) -> AuditEntry:
    """Check `claim` with the expectations of `paper`, and run the differential tests on it."""
    if any(matches_entry(name, claim.name) for name in paper.expected_failures):
        claim = replace(claim, expect="fails")
    claim = replace(claim, worlds=claim.worlds or DEFAULT_WORLDS, samples=claim.samples or DEFAULT_SAMPLES)
    reason = next((reason for name, reason in paper.unproved_reasons.items() if matches_entry(name, claim.name)), "")
    max_sum_work = UNPROVED_ENTRY_SUM_WORK if reason else None
    result = check_claim(claim, CheckOptions(time=math.inf, workers=1, max_sum_work=max_sum_work))
    if result.interrupted:
        raise KeyboardInterrupt
    entry = AuditEntry(result, unproved_reason=reason if result.verdict in ("bounded", "tested") else "")
    try:
        return replace(entry, runs=tuple(run_differential_tests(result)))
    except DifferentialTestError as error:
        return replace(entry, error=str(error))


def run_differential_tests(result: Result) -> Iterator[DifferentialRun]:
    """Yield a differential test on the witness of `result`, or else on an instance in each standard universe."""
    if example := result.example:
        name = "the counterexample" if result.counterexample else "the undefined instance"
        universe = get_universe(example.instance.world_count)
        yield DifferentialRun(name, True, run_differential_test(example.claim, example.instance, universe))
        return
    claim = result.claim
    if claim.is_example:
        instance = build_example_instance(claim)
        operation_count = run_differential_test(claim, instance, get_universe(instance.world_count))
        yield DifferentialRun("the example", True, operation_count)
        return
    if claim.is_schema:
        *_, (_, claim) = schemas.iter_instantiations(claim, SCHEMA_CASE_SIZE)
    for universe in (get_universe(*sizes) for sizes in UNIVERSE_SHAPES):
        if generated := generate_instance(claim, universe.world_count, universe.frames):
            instance, outcome = generated
            if outcome.status == "fails" or (outcome.status == "undefined" and not claim.where_defined):
                cause = f"the claim is {result.verdict}, but does not hold on an instance on {universe.name}"
                raise DifferentialTestError(cause)
            operation_count = run_differential_test(claim, instance, universe)
            yield DifferentialRun(universe.name, outcome.status == "holds", operation_count)


def run_audit(
    papers: Sequence[str] = PAPER_NAMES,
    *,
    entries: Sequence[str] = (),
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[PaperAudit]:
    """Check the `entries` of `papers`, or all their entries, on `workers` processes.

    `progress` is called with the number of completed entries and the total.
    """
    keys = _select_tasks(papers, entries)
    selected = [load_tasks(name)[index] for name, index in keys]
    jobs = [(name, task.subject) for (name, _), task in zip(keys, selected, strict=True)]
    audited: dict[str, PaperAudit] = {}
    with closing(map_in_order(_run_job, jobs, workers)) as results:
        for index, entry in enumerate(results):
            paper, section, _ = selected[index]
            audited.setdefault(keys[index][0], PaperAudit(paper, {})).sections.setdefault(section, []).append(entry)
            if progress:
                progress(index + 1, len(jobs))
    return list(audited.values())


def _select_tasks(papers: Sequence[str], entry_names: Sequence[str]) -> list[EntryKey]:
    """Return the key of each task of `papers` that one of `entry_names` selects, or of all if there is no name."""
    tasks_by_key = {(paper, index): task for paper in papers for index, task in enumerate(load_tasks(paper))}
    for name in entry_names:
        if not any(_is_selected(task, name) for task in tasks_by_key.values()):
            hint = (
                suggest_name(name, (task.subject.name for task in tasks_by_key.values())) or "; --list shows them all"
            )
            raise SeparoidError(f"there is no entry {name!r} in {', '.join(papers)}{hint}")
    return [
        key
        for key, task in tasks_by_key.items()
        if not entry_names or any(_is_selected(task, name) for name in entry_names)
    ]


def _is_selected(task: AuditTask, name: str) -> bool:
    """Whether `name`, the name of an entry or the label of a finding, selects `task`."""
    finding = task.paper.findings_by_label.get(name.upper())
    return finding.cites_entry(task.subject.name) if finding else matches_entry(name, task.subject.name)


def _run_job(job: tuple[str, Claim | WorkedExample]) -> AuditEntry:
    """Check the subject of `job`, which also names its paper, so that a worker need not read the claim files."""
    paper_name, subject = job
    if isinstance(subject, WorkedExample):
        return _run_example(subject)
    return _audit_claim(load_paper(paper_name), subject)

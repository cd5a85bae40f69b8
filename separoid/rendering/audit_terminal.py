"""Renders the audit for a terminal: a summary with failures first, a list of all entries, or entries in full."""

from collections.abc import Iterator
from textwrap import wrap

from rich.text import Text

from exact.display.grids import render_text_table
from proofs.papers.catalogue import Finding, Severity
from separoid.audit.entries import AuditEntry, PaperAudit, WorkedExampleResult, count_verdicts, summarize_verdicts
from separoid.rendering.proof_steps import iter_proof_lines
from separoid.rendering.terminal import VERDICT_STYLES
from separoid.witnesses.comparisons import iter_comparison_lines

_HEADINGS = {
    Severity.SUBSTANCE: ("Errors of substance", "bold red"),
    Severity.CONDITION: ("Missing side conditions", "bold yellow"),
    Severity.MISPRINT: ("Misprints", "bold cyan"),
}


def render_summary(audit: list[PaperAudit], width: int) -> Iterator[Text]:
    """Yield the summary of `audit`, wrapped to `width`. For several papers, only errors of substance are described."""
    unexpected_entries = [entry for paper_audit in audit for entry in paper_audit.entries if not entry.as_expected]
    if unexpected_entries:
        yield Text("Not as the catalogue expects", "bold red")
        yield from (Text("  ") + _render_headline(entry) for entry in unexpected_entries)
        yield Text()
    for severity, (heading, style) in _HEADINGS.items():
        findings = [
            (paper_audit, *item)
            for paper_audit in audit
            for item in paper_audit.findings.items()
            if item[1].severity == severity
        ]
        if findings:
            yield Text.assemble((heading, style), ", as printed in our copy")
            for paper_audit, label, finding in findings:
                yield _render_finding(paper_audit, label, finding)
                if severity == Severity.SUBSTANCE or len(audit) == 1:
                    yield from (Text(f"      {line}", "dim") for line in wrap(finding.problem, max(width - 6, 20)))
            yield Text()
    yield from map(Text, _format_verdict_table(audit).split("\n"))
    total = sum(len(paper_audit.entries) for paper_audit in audit)
    yield Text(f"\n{total - len(unexpected_entries)} of {total} entries are as the catalogue expects.")
    label = next((label for paper_audit in audit for label in paper_audit.findings), "NAME")
    yield Text(f"Open one with --entry {label}, list all with --list, or read all with --html FILE.")


def render_list(audit: list[PaperAudit]) -> Iterator[Text]:
    """Yield one line for each entry of `audit`, under its section's title."""
    for paper_audit in audit:
        for title, entries in paper_audit.sections.items():
            yield Text(f"{paper_audit.paper.authors}: {title}", "bold")
            yield from (Text("  ") + _render_headline(entry) for entry in entries)


def render_entries(audit: list[PaperAudit], width: int, *, steps: bool = False) -> Iterator[Text]:
    """Yield each entry of `audit` in full, after the findings that cite it. `steps` includes the proofs."""
    for paper_audit in audit:
        for label, finding in paper_audit.paper.findings_by_label.items():
            if paper_audit.select_entries(finding.evidence):
                yield Text(f"{label}  {paper_audit.paper.authors}, {finding.location}: {finding.severity}", "bold")
                for paragraph in [finding.problem, finding.repair and f"Repair: {finding.repair}"]:
                    yield from (Text(f"    {line}") for line in wrap(paragraph, max(width - 4, 20)))
                yield Text()
        for entry in paper_audit.entries:
            yield _render_headline(entry)
            yield from (Text(f"    {line}".rstrip()) for line in _iter_entry_lines(entry, steps))
            yield Text()


def _render_headline(entry: AuditEntry) -> Text:
    text = Text.assemble((f"{entry.verdict:11}", VERDICT_STYLES[entry.verdict]), (entry.name, "bold"))
    return text.append(f" ({entry.source}): {entry.error or entry.result.summary}")


def _render_finding(paper_audit: PaperAudit, label: str, finding: Finding) -> Text:
    """Return one line for `finding`: the verdict of its first evidence, and the weakest verdict of its repair."""
    evidence = summarize_verdicts(paper_audit.select_entries(finding.evidence[:1]))
    repair = "".join(
        f"repair {verdict}" for verdict in list(count_verdicts(paper_audit.select_entries(finding.repaired)))[-1:]
    )
    line = Text.assemble(f"  {label:4}", (f"{finding.location:33}", "bold"), f" {evidence:20} {repair}")
    line.rstrip()
    return line


def _format_verdict_table(audit: list[PaperAudit]) -> str:
    """Return a table of the number of entries of each paper of `audit` with each verdict."""
    verdicts = count_verdicts(entry for paper_audit in audit for entry in paper_audit.entries)
    rows = [
        [
            f"{paper_audit.paper.initial} {paper_audit.paper.name}",
            *(str(count_verdicts(paper_audit.entries).get(v, "")) for v in verdicts),
        ]
        for paper_audit in audit
    ]
    return render_text_table(["", *verdicts], rows)


def _iter_entry_lines(entry: AuditEntry, steps: bool) -> Iterator[str]:
    """Yield the statement of `entry` and its values, counterexample or (with `steps`) proof."""
    result = entry.result
    if isinstance(result, WorkedExampleResult) or result.values:
        statement = result.doc if isinstance(result, WorkedExampleResult) else result.claim.text.rstrip()
        yield from [*statement.split("\n"), "", *iter_comparison_lines(result.values)]
    else:
        yield from [*result.claim.text.rstrip().split("\n"), "", *result.iter_detail_lines()]
        if result.proof:
            yield from iter_proof_lines(result.proof) if steps else ["--steps prints the proof."]
    yield from filter(None, [entry.unproved_reason and f"Not proved: {entry.unproved_reason}", entry.runs_summary])

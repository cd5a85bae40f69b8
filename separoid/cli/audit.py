"""`separoid audit`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress

from separoid.cli.output import JsonOption, create_console, print_json
from separoid.cli.reporting import HtmlOption, LatexOption, StepsOption, write_rendered
from separoid.outputs import check_outputs, list_report_outputs
lazy from proofs.papers import PAPER_NAMES
lazy from separoid.audit import entries
lazy from separoid.audit.entries import PaperAudit
lazy from separoid.audit.runner import run_audit
lazy from separoid.rendering import audit_terminal
lazy from separoid.rendering.html_report import render_audit_html
lazy from separoid.rendering.latex_report import render_audit_latex
lazy from separoid.rendering.markdown_report import render_findings_markdown


def run_command(
    paper: Annotated[
        str | None,
        typer.Argument(metavar="[PAPER]", help="kohlas, jirousek-shenoy, srivastava-shenoy or factorization."),
    ] = None,
    entry: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show one entry or finding in full; repeatable.")
    ] = None,
    steps: StepsOption = False,
    as_list: Annotated[bool, typer.Option("--list", help="Print one line for each entry.")] = False,
    as_json: JsonOption = False,
    html: HtmlOption = None,
    latex: LatexOption = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the findings as Markdown.")] = None,
) -> None:
    """Check four published papers, statement by statement.

    Every verdict is computed anew, with a fixed amount of work. The exit status is 0 when every entry is as the
    catalogue expects, the papers' known errors included, and 1 otherwise.

    \b
    Example:
      separoid audit --html audit.html
      separoid audit --entry K1
      separoid audit kohlas --entry theorem_16_2_as_printed
    """
    check_outputs(list_report_outputs(html=html, latex=latex, markdown=markdown))
    try:
        audit = _run_with_progress(paper, entry or [])
        renderers = [(html, render_audit_html), (latex, render_audit_latex), (markdown, render_findings_markdown)]
        error_status = write_rendered(audit, renderers)
        _print_audit(audit, as_json=as_json, as_list=as_list, in_full=bool(entry) or steps, steps=steps)
    except KeyboardInterrupt:
        create_console(stderr=True).print("interrupted: the audit was not finished")
        raise typer.Exit(130) from None
    is_as_expected = all(entry.as_expected for paper_audit in audit for entry in paper_audit.entries)
    raise typer.Exit(error_status or int(not is_as_expected))


def _run_with_progress(paper: str | None, entries: list[str]) -> list[PaperAudit]:
    """Audit `entries` of `paper`, or of all papers, with a progress bar on standard error."""
    error_console = create_console(stderr=True)
    columns = ("checking", BarColumn(), MofNCompleteColumn())
    with Progress(
        *columns, console=error_console, transient=True, auto_refresh=False, disable=not error_console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        return run_audit(
            PAPER_NAMES if paper is None else [paper],
            entries=entries,
            progress=lambda completed, total: bar.update(task, completed=completed, total=total, refresh=True),
        )


def _print_audit(audit: list[PaperAudit], *, as_json: bool, as_list: bool, in_full: bool, steps: bool) -> None:
    """Print `audit` as JSON, as a list, in full or as a summary."""
    if as_json:
        print_json(entries.audit_to_json(audit))
        return
    output_console = create_console()
    render = partial(audit_terminal.render_entries, steps=steps) if in_full else audit_terminal.render_summary
    for line in audit_terminal.render_list(audit) if as_list else render(audit, min(output_console.width, 120)):
        output_console.print(line, soft_wrap=True)

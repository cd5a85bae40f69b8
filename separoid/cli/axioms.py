"""`separoid axioms`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from separoid.cli.output import JsonOption, get_terminal_width, print_json
from separoid.cli.reporting import HtmlOption, LatexOption, WorkersOption, WorldsOption, print_result, write_reports
from separoid.outputs import check_outputs, list_report_outputs
lazy from exact.claims.terms import Claim
lazy from exact.display.grids import render_text_table, wrap_text
lazy from exact.errors import ClaimError, SeparoidError
lazy from separoid.axioms.registry import instantiate_axioms
lazy from separoid.cli.progress import check_with_progress
lazy from separoid.options import CheckOptions
lazy from separoid.parallel import ParallelChecker
lazy from separoid.results import Result


def run_command(
    subjects: Annotated[
        list[str], typer.Argument(help="Algebras, rules or entropies, after the file that defines them.")
    ],
    system: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="For an algebra: information-algebra, valuation-algebra [default: both] or shenoy. For a rule: rules, "
            "or unnormalized [default: also that, if the rule leaves mass on the empty set].",
        ),
    ] = None,
    worlds: WorldsOption = None,
    time: Annotated[float, typer.Option(metavar="SECONDS", help="The budget for each cell of the table.")] = 2,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
    html: HtmlOption = None,
    latex: LatexOption = None,
) -> None:
    """Tabulate the axioms of an algebra, or the properties of a rule or an entropy.

    It prints each counterexample and each undefined instance, and then a table of verdicts.

    \b
    Example:
      separoid axioms my_rule.claim my_rule dempster yager
    """
    file, names = (None, subjects) if subjects[0].isidentifier() else (Path(subjects[0]), subjects[1:])
    if not names:
        raise SeparoidError(f"name the rule or the algebra after the file, as in: separoid axioms {file} my_rule")
    check_outputs(list_report_outputs(html=html, latex=latex), [file] if file else [])
    options = CheckOptions(time=time, worlds=worlds, workers=workers)
    results, is_interrupted = _check_axioms(instantiate_axioms(names, file, system), options, is_quiet=as_json)
    if as_json:
        print_json({"results": [{**result.to_json(), "statement": _get_statement(result)} for result in results]})
    elif results:
        print(_format_verdict_table(results))
    error_status = write_reports(results, html, latex)
    raise typer.Exit(130 if is_interrupted else error_status)


def _check_axioms(claims: list[Claim], options: CheckOptions, *, is_quiet: bool) -> tuple[list[Result], bool]:
    """Return the results of `claims`, and whether Ctrl-C cut them short. Each witness is printed unless `is_quiet`."""
    results = []
    with suppress(KeyboardInterrupt), ParallelChecker(options, check_with_progress) as checker:
        for _, outcome in checker.iter_results(claims, lambda claim: claim):
            if isinstance(outcome, ClaimError):
                raise outcome
            assert outcome is not None
            results.append(outcome)
            if outcome.example and not is_quiet:
                print_result(outcome)
            if outcome.interrupted:
                break
    return results, len(results) < len(claims) or results[-1].interrupted


def _get_statement(result: Result) -> str:
    """Return the first paragraph of the docstring of the axiom of `result`, on one line."""
    return " ".join(result.claim.doc.partition("\n\n")[0].split())


def _format_verdict_table(results: list[Result]) -> str:
    """Return `results` as a table with a row for each axiom and a column for each algebra or rule.

    The statement of an axiom ends its row, or follows it if the terminal is too narrow.
    """
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for result in results:
        axiom, _, subject = result.name.removesuffix("]").partition("[")
        rows.setdefault((axiom, _get_statement(result)), {})[subject] = _format_cell(result)
    subjects, width = list(next(iter(rows.values()))), get_terminal_width()
    cells = [[axiom, *(row.get(subject, "") for subject in subjects), text] for (axiom, text), row in rows.items()]
    lines = render_text_table(["", *subjects, ""], cells).split("\n")
    if width and max(map(len, lines)) > width:
        lines[1:] = [
            line.removesuffix(text).rstrip() + "\n" + wrap_text(f"    {text}", width)
            for line, (_, text) in zip(lines[1:], rows, strict=True)
        ]
    has_footnote = any("*" in cell for row in rows.values() for cell in row.values())
    return "\n".join(["", *lines, "", "Sizes are in worlds." + " * where defined" * has_footnote])


def _format_cell(result: Result) -> str:
    size = f" {'at' if result.example else 'to'} {result.worlds}" if result.worlds else ""
    cell = f"{result.verdict}{size}{'*' * (result.holds and result.where_defined)}"
    return cell if result.defined_result is None else f"{cell}, {_format_cell(result.defined_result)}"

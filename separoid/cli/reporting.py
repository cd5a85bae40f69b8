"""The options and the output that the commands which check claims share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from exact.errors import SeparoidError
from exact.files import write_text
from exact.messages import escape_unprintable
from separoid.cli.output import create_console, get_exit_status, print_error
lazy from separoid.rendering.html_report import render_results_html
lazy from separoid.rendering.latex_report import render_results_latex
lazy from separoid.rendering.proof_steps import iter_proof_lines
lazy from separoid.rendering.python_test import render_python_test
lazy from separoid.rendering.terminal import render_result
lazy from separoid.results import Result

WorldsOption = Annotated[int | None, typer.Option(metavar="N", help="Search up to this size only.")]
WorkersOption = Annotated[int | None, typer.Option(metavar="N", help="Check N claims at a time [default: all cores].")]
StepsOption = Annotated[bool, typer.Option("--steps", help="Print each proof in words.")]
HtmlOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a self-contained page.")]
LatexOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a LaTeX appendix.")]


def print_result(result: Result, *, steps: bool = False, python: bool = False) -> None:
    """Print `result`, with its proof if `steps`, and its counterexample as a test if `python`."""
    create_console().print(render_result(result), soft_wrap=True)
    if steps and result.proof:
        print(*(f"    {escape_unprintable(line)}" for line in iter_proof_lines(result.proof)), sep="\n")
    if python and result.example:
        print(f"\n{render_python_test(result)}")


def write_reports(results: list[Result], html: Path | None, latex: Path | None) -> int:
    """Write `results` to the files `html` and `latex`, where given, and return the exit status of any error."""
    if not (html or latex):  # naming the renderers would import them
        return 0
    return write_rendered(results, [(html, render_results_html), (latex, render_results_latex)])


def write_rendered[T](content: T, renderers: Iterable[tuple[Path | None, Callable[[T], str]]]) -> int:
    """Write `content` to each path in `renderers`. An error is printed, and gives the exit status that is returned."""
    status = 0
    for path, render in renderers:
        try:
            if path:
                write_text(path, render(content))
        except SeparoidError as error:
            print_error(error)
            status = get_exit_status(error)
    return status

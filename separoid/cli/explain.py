"""`separoid explain`."""

from pathlib import Path
from typing import Annotated
lazy from collections.abc import Iterator

import typer

from exact.messages import escape_unprintable
from separoid.cli.output import JsonOption, print_json
from separoid.cli.reporting import WorkersOption, WorldsOption, print_result
lazy from separoid import selection
lazy from separoid.cli.progress import check_with_progress
lazy from separoid.explanation.variants import Explanation, VariantResult, explain_claim
lazy from separoid.options import CheckOptions

_CONCLUSIONS = {
    "refuted": "is needed",
    "partial": "is needed for an assertion to be defined",
    "proved": "is not needed",
}


def run_command(
    file: Annotated[Path, typer.Argument(help="A claim file.")],
    claim: Annotated[str | None, typer.Option(metavar="NAME", help="The claim, if the file has several.")] = None,
    worlds: WorldsOption = None,
    time: Annotated[float, typer.Option(metavar="SECONDS", help="The budget for each variant of the claim.")] = 3,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find unneeded assumptions, or repairs for a false claim.

    \b
    Example:
      separoid explain paper.claim --claim theorem_6
    """
    chosen = selection.require_single_claim(selection.load_selected_claims([file], [claim] if claim else []))
    explanation = explain_claim(chosen, CheckOptions(time=time, worlds=worlds, workers=workers), check_with_progress)
    if as_json:
        print_json(explanation.to_json())
    else:
        print_result(explanation.result)
        print(*map(escape_unprintable, _iter_explanation_lines(explanation)), sep="\n")
    raise typer.Exit(130 * explanation.interrupted)


def _iter_explanation_lines(explanation: Explanation) -> Iterator[str]:
    """Yield the lines that follow the verdict: the dropped assumptions or the repairs of `explanation`."""
    for trial in explanation.dropped:
        yield from _iter_dropped_lines(trial)
    if explanation.result.holds and not explanation.dropped and not explanation.interrupted:
        yield "\nIt has no assumptions to drop."
    if explanation.result.example:
        tried = f"{explanation.tried} side conditions tried"
        yield f"\nThe weakest repairs among the {tried}:" if explanation.repairs else f"\nNo repair among the {tried}."
        yield from map(_format_repair, explanation.repairs)
        if explanation.stronger:
            yield "Repairs that appear to ask for more:"
            yield from map(_format_repair, explanation.stronger)
    if explanation.interrupted:
        yield "\nInterrupted: this is what was known so far."


def _format_repair(trial: VariantResult) -> str:
    assert trial.result is not None
    return f"  assume({trial.condition})\n      {trial.result.verdict}: {trial.result.summary}"


def _iter_dropped_lines(trial: VariantResult) -> Iterator[str]:
    """Yield whether the assumption that `trial` drops is necessary, with the evidence."""
    if trial.result is None:
        yield f"\n{trial.condition} is needed: without it an event does not fit its frame"
        return
    conclusion = _CONCLUSIONS.get(trial.result.verdict, "was not shown to be needed")
    yield f"\n{trial.condition} {conclusion}\n  without it, {trial.result.verdict}: {trial.result.summary}"
    yield from (f"    {line}" for line in trial.result.iter_detail_lines())

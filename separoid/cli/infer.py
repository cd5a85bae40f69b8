"""`separoid infer`: exact marginals and most probable configurations of a network."""

import re
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from exact.errors import LimitError
from exact.numbers import Number, exact_text, format_short, make_ratio
from separoid.cli.output import JsonOption, print_json, print_note
from separoid.cli.tables import format_value_cells, format_with_decimal, print_tables
lazy from exact.formats.models import merge_observations, read_evidence, read_model, split_observation
lazy from exact.local.model import Model

_NEXT_OBSERVATION = re.compile(r",(?=\s*[^,=<>\s][^,=<>]*=)")  # A state may hold a comma, or be >=65.


def run_command(
    model: Annotated[Path, typer.Argument(help="A BIF, UAI or JSON file, which may be packed with gzip.")],
    evidence: Annotated[
        list[str] | None, typer.Option("--evidence", "-e", metavar="X=a", help="Observed states: X=a,Y=b, or repeated.")
    ] = None,
    evidence_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A UAI evidence file, or one X=a on each line.")
    ] = None,
    query: Annotated[
        list[str] | None, typer.Option(metavar="X", help="Give only these marginals: X,Y, or repeated.")
    ] = None,
    mpe: Annotated[bool, typer.Option("--mpe", help="Find the most probable configurations, with ties.")] = False,
    ties: Annotated[int, typer.Option(min=0, max=10**9, metavar="N", help="List at most so many ties.")] = 100,
    rescale: Annotated[bool, typer.Option("--rescale", help="Divide each row of probabilities by its total.")] = False,
    json: JsonOption = False,
) -> None:
    """Exact marginals of a Bayesian or Markov network, or its most probable configurations.

    \b
    Example:
      separoid infer examples/sprinkler.bif --evidence grass=wet
    """
    if mpe and query:
        raise typer.BadParameter("--mpe gives a state to every variable; leave out --query")
    network = read_model(model, rescale=rescale)
    file_evidence = read_evidence(evidence_file) if evidence_file else {}
    option_evidence = [part for text in evidence or () for part in _NEXT_OBSERVATION.split(text)]
    observed = merge_observations([*file_evidence.items(), *map(split_observation, option_evidence)])
    if query:
        query = [name.strip() for text in query for name in ([text] if text in network.frame.axes else text.split(","))]
    for note in network.notes:
        print_note(note)
    if mpe:
        _print_most_probable(network, observed, ties, json=json)
    else:
        _print_marginals(network, observed, query, json=json)


def _print_marginals(network: Model, observed: dict[str, str], query: list[str] | None, *, json: bool) -> None:
    """Print the posterior marginals of the variables `query` of `network`, given `observed`."""
    weight, marginals = network.compute_posterior(observed, variables=query)
    totals = {"evidence_probability": _compute_evidence_probability(network, observed, weight)}
    if not network.is_bayesian:
        totals["partition_function"] = weight
    if json:
        document: dict[str, Any] = {key: None if value is None else exact_text(value) for key, value in totals.items()}
        document["marginals"] = {
            name: {state: exact_text(value) for state, value in table.items()} for name, table in marginals.items()
        }
        print_json(document)
        return
    lines = [
        f"{key.replace('_', ' ')}: {format_with_decimal(value)}" for key, value in totals.items() if value is not None
    ]
    rows = [
        [name, str(state), *format_value_cells(value)]
        for name, table in marginals.items()
        for state, value in table.items()
    ]
    print_tables(lines, [(["variable", "state", "probability", "exactly"], rows)])


def _compute_evidence_probability(network: Model, observed: dict[str, str], weight: Number) -> Number | None:
    """Return `weight` divided by the partition function of `network`, or None if that exceeds a size limit."""
    try:
        return make_ratio(weight, network.partition_function() if observed else weight)
    except LimitError as error:
        print_note(f"the probability of the evidence is left out, since without the evidence {error}")
        return None


def _print_most_probable(network: Model, observed: dict[str, str], ties: int, *, json: bool) -> None:
    """Print up to `ties` most probable configurations of `network`, given `observed`."""
    solutions = network.most_probable(observed)
    configurations = list(islice(solutions, ties))
    if len(configurations) < solutions.count:
        print_note(
            f"listing {len(configurations):,} of {format_short(solutions.count)} configurations; --ties N lists more"
        )
    if json:
        value, count = exact_text(solutions.value), exact_text(solutions.count)
        print_json({"value": value, "count": count, "configurations": configurations})
        return
    value_label = "joint probability" if network.is_bayesian else "product of the factors"
    lines = [
        f"{value_label}: {format_with_decimal(solutions.value)}",
        f"most probable configurations: {format_short(solutions.count)}",
    ]
    first = configurations[0] if configurations else {}
    differing = [name for name in first if any(other[name] != first[name] for other in configurations)]
    common = [[name, str(state)] for name, state in first.items() if name not in differing]
    tied = [[str(n), ", ".join(f"{x}={c[x]}" for x in differing)] for n, c in enumerate(configurations, 1) if differing]
    print_tables(lines, [(["variable", "state"], common), (["tie", "states"], tied)])

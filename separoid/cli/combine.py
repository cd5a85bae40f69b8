"""`separoid combine`: fuse the sources in a table of masses."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import exact
from exact.errors import LimitError, SeparoidError, SourceLocation
from exact.formats.csv.cells import normalize_text
from exact.messages import suggest_name
from exact.numbers import Number, decimal_text, exact_text
from separoid.cli.output import JsonOption, print_json, print_note
from separoid.cli.table_options import (
    EncodingOption,
    LayoutOption,
    SheetOption,
    parse_frame,
    parse_option,
    report_readings,
)
from separoid.cli.tables import format_value_cells, format_with_decimal, print_tables
lazy from exact.belief.potentials import SetPotential
lazy from exact.formats.csv.mass_sets import parse_masks
lazy from exact.frames.frame import Frame

RULES = (
    "dempster",
    "conjunctive",
    "disjunctive",
    "yager",
    "dubois-prade",
    "pcr5",
    "pcr6",
    "average",
    "murphy",
    "cautious",
)
TRANSFORMS = ("pignistic", "plausibility", "canonical")

_SYNONYMS = {"averaging": "average", "mean": "average", "smets": "conjunctive"}
_MAX_MEASURED_SETS = 2000  # with more, belief and plausibility are not shown

ValuesByMask = Mapping[int, Number]  # by the bitmask of a set


def run_command(
    files: Annotated[
        list[str], typer.Argument(help="CSV or xlsx tables of sets and the masses that sources give them.")
    ],
    rule: Annotated[str, typer.Option(metavar="R", help=f"One of {', '.join(RULES)}.")] = "dempster",
    frame: Annotated[
        list[str] | None, typer.Option(metavar="a,b,c", help="All elements; by default, those named.")
    ] = None,
    discount: Annotated[
        list[str] | None,
        typer.Option(metavar="[SOURCE=]RATE", help="First discount one source, or all: 0 keeps it, 1 ignores it."),
    ] = None,
    condition: Annotated[str | None, typer.Option(metavar="a,b", help="Condition the result on this set.")] = None,
    normalize: Annotated[bool, typer.Option("--normalize", help="Divide out the mass on the empty set.")] = False,
    transform: Annotated[
        list[str] | None, typer.Option(metavar="T", help=f"Also print one of {', '.join(TRANSFORMS)}.")
    ] = None,
    rescale: Annotated[bool, typer.Option("--rescale", help="Divide each source by its total.")] = False,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="Let pcr5 take three or more sources in turn, in the order read.")
    ] = False,
    layout: LayoutOption = None,
    encoding: EncodingOption = "utf-8",
    sheet: SheetOption = None,
    json: JsonOption = False,
) -> None:
    """Combine the mass functions in one or more tables, exactly.

    The conflict is the mass that the conjunctive rule leaves on the empty set. --discount and --transform may be
    repeated, and so may --frame X=a,b for the variables of a product frame.

    \b
    Example:
      separoid combine examples/sensors.csv --rule yager --transform pignistic
    """
    rule = _parse_choice("--rule", rule, RULES)
    transforms = [_parse_choice("--transform", name, TRANSFORMS) for name in transform or ()]
    table = exact.read_masses(
        *files, frame=parse_frame(frame), rescale=rescale, layout=layout, encoding=encoding, sheet=sheet
    )
    file = ", ".join(files)
    if rule == "pcr5" and len(table.sources) > 2 and not sequential:
        raise SeparoidError(
            f"pcr5 combines two sources at a time, so its result for {len(table.sources):,} depends on their order; "
            "give --rule pcr6, which takes them all at once, or "
            f"--sequential for the order {_format_names(list(table.sources))}",
            SourceLocation(file),
        )
    sources = _discount_sources(table.sources, discount or [])
    with _locate_errors(file, f"combining {_format_names(list(sources))}: "):
        result, conflict = _combine_sources(rule, list(sources.values()))
    if condition is not None:
        result = _condition_mass(result, condition)
    with _locate_errors(file):
        result = result.normalize() if normalize else result
        extras = {name: _apply_transform(result, name) for name in transforms}
    report_readings(table.readings, table.notes, as_json=json)
    if json:
        print_json({"read": table.readings, **_build_json_document(rule, list(sources), conflict, result, extras)})
    else:
        _print_combination(rule, list(sources), conflict, result, extras)


@contextmanager
def _locate_errors(location: str, context: str = "") -> Iterator[None]:
    """Add `location` and the prefix `context` to each `SeparoidError` that the block raises."""
    try:
        yield
    except SeparoidError as error:
        raise error.with_context(context, SourceLocation(location)) from None


def _parse_choice(option: str, text: str, choices: tuple[str, ...]) -> str:
    """Return the member of `choices` that `text`, the value of `option`, names."""
    name = text.casefold().replace("_", "-")
    name = _SYNONYMS.get(name, name)
    if name not in choices:
        raise SeparoidError(
            f"{text!r} is not one of {', '.join(choices)}{suggest_name(name, choices)}", SourceLocation(option)
        )
    return name


def _discount_sources(sources: Mapping[str, SetPotential], options: list[str]) -> dict[str, SetPotential]:
    """Return `sources` discounted by the `--discount` values `options`. A source's own rate has priority."""
    names = {name.casefold(): name for name in sources} | {name: name for name in sources} | {"": ""}
    rates: dict[str, Number] = {}
    with _locate_errors("--discount"):
        for option in options:
            source_name, _, rate = map(normalize_text, option.rpartition("="))
            name = names.get(source_name, names.get(source_name.casefold()))
            if name is None:
                hint = _format_names(list(sources)) + suggest_name(source_name, sources)
                raise SeparoidError(f"no source is named {source_name!r}; the table has {hint}")
            if name in rates or not rate:
                raise SeparoidError(f"give one rate for {name or 'all sources'}, such as 0.1")
            rates[name] = parse_option(rate, "--discount").parse_number()
        return {name: exact.discount(m, rates.get(name, rates.get("", 0))) for name, m in sources.items()}


def _condition_mass(m: SetPotential, text: str) -> Any:
    """Return `m` conditioned on the set that `text` denotes."""
    variables = parse_option(f"({','.join(m.domain.names)})", "--condition")
    [mask] = parse_masks(variables, [parse_option(text, "--condition")], m.domain)
    with _locate_errors("--condition"):
        return exact.condition(m, exact.Event(m.domain, mask))


def _apply_transform(m: SetPotential, name: str) -> ValuesByMask:
    """Return the values of the transform `name` of `m`, keyed by bitmask."""
    if name == "canonical":
        return {m.domain.get_mask(list(labels)): weight for labels, weight in exact.canonical_decomposition(m).items()}
    probabilities = m.pignistic() if name == "pignistic" else exact.plausibility_transform(m)
    return {1 << element: value for element, value in enumerate(probabilities.values())}


def _combine_sources(rule: str, sources: list[SetPotential]) -> tuple[Any, Number | None]:
    """Return `sources` combined by `rule`, and their conflict, which is None if it exceeds a size limit."""
    combine = getattr(exact, rule.replace("-", "_"))
    result = None if rule == "dempster" else combine(*sources)
    try:
        conjunction = exact.conjunctive(*sources)
    except LimitError as error:
        result = combine(*sources) if result is None else result
        print_note(f"the conflict is left out, since {error}")
        return result, None
    conflict = conjunction[exact.empty]
    if result is None:
        result = conjunction.normalize() if conflict != 1 else combine(*sources)
    return result, conflict


def _build_json_document(
    rule: str, names: list[str], conflict: Number | None, m: SetPotential, extras: dict[str, ValuesByMask]
) -> dict[str, Any]:
    document = {
        "rule": rule,
        "sources": names,
        "frame": m.domain.labels,
        "conflict": None if conflict is None else exact_text(conflict),
        "mass": [[labels, exact_text(value)] for labels, value in m.items()],
    }
    for name, values in extras.items():
        document[name] = [[m.domain.get_labels(mask), exact_text(value)] for mask, value in values.items()]
    return document


def _print_combination(
    rule: str, names: list[str], conflict: Number | None, m: SetPotential, extras: dict[str, ValuesByMask]
) -> None:
    """Print the combined mass `m`, its `conflict` and the transforms `extras` as tables."""
    lines = [f"frame: {_format_frame(m.domain)}", f"rule: {rule} of {_format_names(names)}"]
    if conflict is not None:
        lines.append(f"conflict: {format_with_decimal(conflict)}")
    focal = m.focal()
    measures = {"bel": m.bel, "pl": m.pl} if len(focal) <= _MAX_MEASURED_SETS else {}
    rows = [
        [repr(event), *format_value_cells(m[event]), *(decimal_text(measure(event)) for measure in measures.values())]
        for event in focal
    ]
    tables = [(["set", "mass", "exactly", *measures], rows)]
    for name, values in extras.items():
        rows = [[m.domain.format_subset(mask), *format_value_cells(value)] for mask, value in values.items()]
        tables.append((["set", name, "exactly"], rows))
    print_tables(lines, tables)


def _format_frame(frame: Frame) -> str:
    """Return the elements of `frame` or, for a product, the values of each variable."""
    variables = [frame.on(name) for name in frame.names]
    return " × ".join(variable.format_subset(variable.full_mask) for variable in variables)


def _format_names(names: list[str]) -> str:
    """Return `names` separated by commas, abbreviated if there are more than 10."""
    return ", ".join(names if len(names) <= 10 else [*names[:3], f"… ({len(names):,} in all)"])

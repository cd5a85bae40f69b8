"""The view model of a counterexample in a report: its drawings, its tables and the reasons that it fails."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from exact.claims.instance_json import sort_events
from exact.claims.reference import partitions
from exact.claims.terms import FRAME, VALUATIONS
from separoid.rendering.formulas import Notation
from separoid.rendering.statements import typeset_formula
from separoid.rendering.typesetting import Math, Upright, typeset_variable
from separoid.witnesses.failure_trace import DecidingTerm, LabelledValue, trace_failure
from separoid.witnesses.formatting import ValueFormatter
from separoid.witnesses.text import iter_remarks
from separoid.witnesses.witness import Witness


class NamedValue(NamedTuple):
    name: Math
    value: str


class ValueTable(NamedTuple):
    """Valuations in columns, with a row for each element or set. `marked` lists the rows in which they differ."""

    header: list[Math]
    rows: list[list[str]]
    key_count: int  # the number of leading columns that identify a row
    marked: list[int]
    omitted_value: str  # the entry of each element that has no row; "" if all have one


class ValueBlock(NamedTuple):
    """Values to display together: simple ones as equations, and valuations as tables."""

    equations: list[NamedValue]
    grids: list[ValueTable]


class FailureReason(NamedTuple):
    """One deciding term of the failed assertion, with the values of its variables and operands."""

    bindings: ValueBlock
    math: Math
    truth: str
    call_stack: tuple[str, ...]
    sides: ValueBlock
    remarks: list[str]


class CounterexampleView(NamedTuple):
    worlds: list[str]  # their numbers; empty if labels replace them
    frames: dict[str, list[list[int]]]  # those to draw: none if a drawing's letters could be taken for labels
    worlds_remark: str  # the combinations of labels that occur, if not all do
    nodes: dict[int, str]  # of the tree, if the claim is about trees
    edges: tuple[tuple[int, int], ...]
    parameters: ValueBlock  # the frames come first
    reasons: list[FailureReason]


def build_counterexample_view(example: Witness, notation: Notation) -> CounterexampleView:
    """Return the view of `example`, with formulas in `notation`."""
    trace = trace_failure(example.claim, example.instance)
    formatter = ValueFormatter(example.claim, example.instance)
    is_numbered = not formatter.labels.is_complete
    frames = {name: value for name, sort, value in trace.parameters if sort == FRAME}
    edges = (example.case and example.case.edges) or ()
    nodes = {
        node: ", ".join(name for name in frames if name.endswith(f"[{node}]")) or str(node)
        for edge in edges
        for node in edge
    }
    blocks = {name: list(map(partitions.list_worlds, sort_events(frame))) for name, frame in frames.items()}
    return CounterexampleView(
        [str(world) for world in range(trace.world_count) if is_numbered],
        {} if formatter.labels.axes else blocks,
        formatter.describe_worlds(),
        nodes,
        edges,
        _build_variable_block(sorted(trace.parameters, key=lambda labelled: labelled.sort != FRAME), formatter),
        [_build_reason(deciding_term, trace.parameters, notation, formatter) for deciding_term in trace.deciding_terms],
    )


def _build_variable_block(labelled_values: Iterable[LabelledValue], formatter: ValueFormatter) -> ValueBlock:
    return _build_value_block(((typeset_variable(labelled.text), labelled) for labelled in labelled_values), formatter)


def _build_value_block(named_values: Iterable[tuple[Math, LabelledValue]], formatter: ValueFormatter) -> ValueBlock:
    """Return `named_values` as tables for valuations, and as equations for other values that are not literals."""
    values = ValueBlock([], [])
    for name, labelled in named_values:
        is_valuation = labelled.sort in VALUATIONS and labelled.value is not None
        if is_valuation and (table := _build_table([name], [labelled], formatter)).rows:
            values.grids.append(table)
        elif labelled.text != (text := formatter.focus_on(labelled.text).format_value(labelled.value, labelled.sort)):
            values.equations.append(NamedValue(name, text))
    return values


def _build_table(names: list[Math], columns: Sequence[LabelledValue], formatter: ValueFormatter) -> ValueTable:
    """Return the valuations `columns`, which are on one frame, as a table under `names`."""
    grid = formatter.focus_on(columns[0].text).build_grid([column.value for column in columns], columns[0].sort)
    headings: list[Math] = [typeset_variable(h) if grid.has_variable_columns else Upright(h) for h in grid.key_headings]
    rows = list(grid.rows.values())
    marked = [index for index, row in enumerate(rows) if len(set(row[len(headings) :])) > 1]
    return ValueTable([*headings, *names], rows, len(headings), marked, grid.omitted_value)


def _build_reason(
    deciding_term: DecidingTerm, parameters: tuple[LabelledValue, ...], notation: Notation, formatter: ValueFormatter
) -> FailureReason:
    """Return the view of `deciding_term`, omitting operands that are shown as `parameters` or bindings."""
    if deciding_term.first_difference is None:
        named = zip(_iter_operand_formulas(deciding_term, notation), deciding_term.sides, strict=True)
        shown = (*parameters, *deciding_term.bindings)
        sides = _build_value_block(((name, side) for name, side in named if side not in shown), formatter)
    else:
        sides = ValueBlock([], [_build_table([Upright("left"), Upright("right")], deciding_term.sides, formatter)])
    truth = "undefined" if deciding_term.holds is None else str(deciding_term.holds).lower()
    return FailureReason(
        _build_variable_block(deciding_term.bindings, formatter),
        typeset_formula(deciding_term.term, notation),
        truth,
        deciding_term.call_stack,
        sides,
        list(iter_remarks(deciding_term, formatter)),
    )


def _iter_operand_formulas(deciding_term: DecidingTerm, notation: Notation) -> Iterator[Math]:
    """Yield a formula for each operand of `deciding_term`. Operands with the same text are matched in order."""
    term = deciding_term.term.args[0] if deciding_term.term.op == "not" else deciding_term.term
    operands = [part for arg in term.args for part in (arg.args if arg.op == "bag" else [arg])]
    for side in deciding_term.sides:
        index = next((i for i, operand in enumerate(operands) if operand.text == side.text), None)
        yield Upright(side.text) if index is None else typeset_formula(operands.pop(index), notation)

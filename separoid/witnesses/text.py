"""Formats an instance as text, with the values that are needed to check it by hand."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import FRAME, Claim
from exact.display.grids import render_text_table
from separoid.witnesses.failure_trace import DecidingTerm, LabelledValue, label_parameters, trace_failure
from separoid.witnesses.formatting import TextGrid, ValueFormatter
from separoid.witnesses.witness import Witness


def format_instance(claim: Claim, instance: Instance) -> list[str]:
    """Return the lines that give the value of each parameter of `claim` in `instance`."""
    formatter = ValueFormatter(claim, instance)
    parameters = label_parameters(claim, instance)
    frame_count = max((index for index, value in enumerate(parameters, 1) if value.sort == FRAME), default=0)
    return [
        *_iter_binding_lines(parameters[:frame_count], formatter),
        *filter(None, [formatter.describe_worlds()]),
        *_iter_binding_lines(parameters[frame_count:], formatter),
    ]


def iter_example_lines(example: Witness) -> Iterator[str]:
    """Yield the instance of `example`, the assertion that fails on it, and the values that make it fail."""
    claim, instance = example.claim, example.instance
    trace, formatter = trace_failure(claim, instance), ValueFormatter(claim, instance)
    yield from format_instance(claim, instance)
    prefix = f"line {trace.assertion.location.line}: " if trace.assertion.location else ""
    yield f"{prefix}assert {trace.assertion.text}"
    for deciding_term in trace.deciding_terms:
        yield from (f"  in {call}" for call in deciding_term.call_stack if call != trace.assertion.text)
        yield from (f"  {line}" for line in _iter_binding_lines(deciding_term.bindings, formatter, prefix="with "))
        if deciding_term.term.text not in ("", trace.assertion.text):
            truth = "undefined" if deciding_term.holds is None else str(deciding_term.holds).lower()
            yield f"  {deciding_term.term.text} is {truth}"
        yield from (f"    {line}" for line in _iter_operand_lines(deciding_term, formatter))


def iter_remarks(deciding_term: DecidingTerm, formatter: ValueFormatter) -> Iterator[str]:
    """Yield the reasons for the truth value of `deciding_term` that the values of its operands do not show."""
    if deciding_term.disjoint_elements:
        *frame_texts, given_text = (side.text for side in deciding_term.sides)
        texts = chain([given_text], frame_texts, repeat(""))
        elements = zip(deciding_term.disjoint_elements, texts, strict=False)
        given, *choice = (formatter.focus_on(text).format_event(element) for element, text in elements)
        yield f"{' and '.join(choice)} each meet {given}, but have no world of it in common"
    valuations = [side.value for side in deciding_term.sides if isinstance(side.value, Table)]
    if deciding_term.term.op == "equal" and len(valuations) == 2 and valuations[0].frame != valuations[1].frame:
        yield f"the domains differ: {' against '.join(formatter.format_frame(v.frame) for v in valuations)}"


def _iter_binding_lines(values: Iterable[LabelledValue], formatter: ValueFormatter, prefix: str = "") -> Iterator[str]:
    """Yield `text = value` for each of `values` that is not a literal, with a table for a long valuation."""
    for text, sort, value in values:
        focused = formatter.focus_on(text)
        if focused.needs_table(value, sort):
            yield f"{prefix}{text} ="
            yield from (f"    {line}" for line in _iter_grid_lines(focused.build_grid([value], sort), ["value"]))
        elif text != (value_text := focused.format_value(value, sort)):
            yield f"{prefix}{text} = {value_text}"


def _iter_operand_lines(deciding_term: DecidingTerm, formatter: ValueFormatter) -> Iterator[str]:
    """Yield the values of the operands of `deciding_term`, as one table if they are two valuations that differ."""
    if deciding_term.first_difference is None:
        yield from _iter_binding_lines(deciding_term.sides, formatter)
        yield from iter_remarks(deciding_term, formatter)
        return
    (left, sort, v), (right, _, w) = deciding_term.sides
    yield from [f"left  = {left}", f"right = {right}"]
    grid = formatter.focus_on(left).build_grid([v, w], sort)
    rows = {event: [*row, "<- differ" * (row[-2] != row[-1])] for event, row in grid.rows.items()}
    headings = grid.key_headings if formatter.labels.axes else [""]
    yield from _iter_grid_lines(grid._replace(key_headings=headings, rows=rows), ["left", "right", ""])


def _iter_grid_lines(grid: TextGrid, value_headings: list[str]) -> Iterator[str]:
    yield from render_text_table([*grid.key_headings, *value_headings], grid.rows.values()).split("\n")
    if grid.omitted_value:
        yield f"({grid.omitted_value} elsewhere)"

"""The tests on records as JSON and as text."""

from collections.abc import Iterator
from typing import Any

from exact.display.grids import render_text_table, wrap_text
from exact.messages import escape_unprintable
from exact.numbers import decimal_text, exact_text
from exact.statistics.independence_tests import IndependenceTests
from exact.statistics.records import format_box
from exact.statistics.significance import TableTest

_MAX_DISPLAYED_RESIDUALS = 5


def encode_tests(tests: IndependenceTests) -> dict[str, Any]:
    """Encode `tests` as JSON data.

    A level, a row or a column is a list with a set of values for each of its variables.
    """
    joint, conditional = tests.joint, tests.conditional
    sizes = [
        {"set": level, "records": size, "window": joint.window.classify_count(size)}
        for level, size in joint.sizes.items()
    ]
    levels = [
        {
            "level": level_test.level,
            "records": level_test.records,
            "adjusted_p_value": repr(level_test.adjusted_p_value),
        }
        | _encode_table_test(level_test.table)
        for level_test in conditional.levels
    ]
    return {
        "method": tests.method,
        "alpha": repr(tests.alpha),
        "records": tests.records,
        "x": tests.x,
        "y": tests.y,
        "given": tests.given,
        "joint": {"rejected": joint.rejected, "window": [joint.window.low, joint.window.high], "sizes": sizes}
        | _encode_table_test(joint.table),
        "conditional": {"rejected": conditional.rejected, "p_value": repr(conditional.p_value), "levels": levels},
        "recoding": [{"sets": group.sets, "records": group.records} for group in tests.recoding],
    }


def render_tests(tests: IndependenceTests, *, width: int | None = None) -> str:
    """Render `tests` as text, wrapped to `width`."""
    method = "the paper's tests, which miss their level" if tests.method == "paper" else "calibrated tests"
    paragraphs = [f"{tests.records:,} records; {method}; significance level {tests.alpha:g}"]
    if tests.given:
        paragraphs += _render_joint_test(tests, width)
    paragraphs += _render_conditional_test(tests, width)
    if any(
        table.simulated for table in (tests.joint.table, *(level_test.table for level_test in tests.conditional.levels))
    ):
        paragraphs.append("* The table is sparse, so the p-value comes from seeded random tables.")
    return wrap_text(escape_unprintable("\n\n".join(paragraphs)), width)


def _encode_table_test(table: TableTest) -> dict[str, Any]:
    """Encode the statistic, p-value and cells of `table`. An inexact fit is written with 12 digits."""
    fit = table.fit
    cells = [
        {
            "row": cell[0],
            "column": cell[1],
            "observed": count,
            "expected": exact_text(fit.expected[cell]) if fit.exact else decimal_text(fit.expected[cell], 12),
            "residual": f"{fit.compute_residual(cell):.6g}",
        }
        for cell, count in fit.observed.items()
    ]
    return {
        "statistic": exact_text(fit.statistic) if fit.exact else decimal_text(fit.statistic, 12),
        "exact": fit.exact,
        "degrees_of_freedom": table.degrees_of_freedom,
        "p_value": repr(table.p_value),
        "simulated": table.simulated,
        "cells": cells,
    }


def _render_joint_test(tests: IndependenceTests, width: int | None) -> Iterator[str]:
    """Yield the paragraphs on (X, Y) against Z in `tests`: the outcome, sample sizes, residuals and recoding."""
    joint, fit, window = tests.joint, tests.joint.table.fit, tests.joint.window
    xy, z = _format_names(tests.x + tests.y), _format_names(tests.given)
    statistic, degrees_of_freedom, p_value = _format_statistics(joint.table)
    outcome = _describe_outcome(joint.rejected, joint.table.degrees_of_freedom > 0)
    yield f"{xy} independent of {z}: {outcome}\nχ² = {statistic}, df = {degrees_of_freedom}, p = {p_value}"
    sizes = [(format_box(level), f"{size:,}", window.classify_count(size)) for level, size in joint.sizes.items()]
    yield render_text_table([z, "records", f"window {window.low:,} to {window.high:,}"], sizes, width=width)
    if joint.rejected:
        cells = sorted(fit.observed, key=lambda cell: -abs(fit.compute_residual(cell)))[:_MAX_DISPLAYED_RESIDUALS]
        rows = [
            (
                *map(format_box, cell),
                f"{fit.observed[cell]:,}",
                f"{float(fit.expected[cell]):,.1f}",
                f"{fit.compute_residual(cell):+.2f}",
            )
            for cell in cells
        ]
        yield "The largest residuals:\n" + render_text_table(
            [xy, z, "observed", "expected", "residual"], rows, width=width
        )
    if tests.recoding:
        groups = [(" or ".join(map(format_box, group.sets)), f"{group.records:,}") for group in tests.recoding]
        table = render_text_table(["group", "records"], groups, width=width)
        yield f"A proposal for recoding {z}, to confirm on new records:\n{table}"


def _render_conditional_test(tests: IndependenceTests, width: int | None) -> Iterator[str]:
    """Yield the paragraphs on X against Y given Z in `tests`: the outcome, and a row for each level."""
    conditional = tests.conditional
    outcome = _describe_outcome(
        conditional.rejected, any(level_test.table.degrees_of_freedom for level_test in conditional.levels)
    )
    statement = f"{_format_names(tests.x)} independent of {_format_names(tests.y)}"
    if not tests.given:
        statistic, degrees_of_freedom, p_value = _format_statistics(conditional.levels[0].table)
        yield f"{statement}: {outcome}\nχ² = {statistic}, df = {degrees_of_freedom}, p = {p_value}"
        return
    yield f"{statement} given {_format_names(tests.given)}: {outcome}\np = {_format_p_value(conditional.p_value)}"
    rows = [
        (
            format_box(level_test.level),
            f"{level_test.records:,}",
            *_format_statistics(level_test.table),
            _format_p_value(level_test.adjusted_p_value),
        )
        for level_test in conditional.levels
    ]
    yield render_text_table(["level", "records", "χ²", "df", "p", "adjusted p"], rows, width=width)


def _format_statistics(table: TableTest) -> tuple[str, str, str]:
    """Format the statistic, the degrees of freedom and the p-value of `table`. A simulated p-value is starred."""
    p_value = _format_p_value(table.p_value) + "*" * table.simulated
    return f"{float(table.fit.statistic):,.2f}", str(table.degrees_of_freedom), p_value


def _format_p_value(p_value: float) -> str:
    return f"{p_value:.3g}" if p_value else "below 1e-300"


def _describe_outcome(rejected: bool, testable: bool) -> str:
    return "rejected" if rejected else "not rejected" if testable else "nothing to test, with no degree of freedom"


def _format_names(names: tuple[str, ...]) -> str:
    return names[0] if len(names) == 1 else f"({', '.join(names)})"

"""The assertions of a worked example as rows, each with a computed value and the value that the paper states."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from exact.claims.frontend.printed import is_printed_call
from exact.claims.frontend.sorts import is_printed_number
from exact.claims.reference import tables
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.examples import AssertionOutcome, build_example_instance, run_example
from exact.claims.reference.instances import Instance
from exact.claims.terms import EVENT, FRAME, NUMBER, VALUATIONS, Claim, Term
from exact.claims.traversal import find_free_names, iter_subterms
from exact.display.printed_decimals import printed
from exact.errors import SeparoidError
from exact.logarithms import LogarithmicNumber
from exact.numbers import decimal_text
from separoid.witnesses.comparisons import ValueComparison
from separoid.witnesses.failure_trace import Conjunct, TermTracer
from separoid.witnesses.formatting import ValueFormatter, format_entry

MIN_DECIMAL_DIGITS = 6


def compare_example_values(example: Claim, deadline: float) -> tuple[ValueComparison, ...]:
    """Return a row for each conjunct of each assertion of `example`. All agree exactly if all assertions are true."""
    evaluator, instance = Evaluator(example, deadline=deadline), build_example_instance(example)
    builder = _RowBuilder(evaluator, instance)
    return tuple(row for outcome in run_example(evaluator, instance) for row in builder.build_rows(outcome))


class _RowBuilder:
    def __init__(self, evaluator: Evaluator, instance: Instance) -> None:
        self._tracer, self._formatter = TermTracer(evaluator), ValueFormatter(evaluator.claim, instance)
        self._printed_texts = {
            tuple(bound.value for bound in term.args): term.text.strip("\"'")
            for term in iter_subterms(*(step.term for step in evaluator.claim.steps))
            if term.op == "tuple" and is_printed_number(term.sort)
        }

    def build_rows(self, outcome: AssertionOutcome) -> list[ValueComparison]:
        """Return the rows of one assertion. They never contradict its truth value, which the evaluator decided."""
        conjuncts = self._tracer.iter_conjuncts(Conjunct(outcome.term, outcome.environment))
        rows = [row for conjunct in conjuncts for row in self._compare_conjunct(conjunct)]
        if not rows or all(row.agrees for row in rows) != bool(outcome.holds):
            rows = [ValueComparison(outcome.term.text, _format_truth(outcome.holds), "true", bool(outcome.holds))]
        return [row._replace(line=outcome.term.location.line if outcome.term.location else 0) for row in rows]

    def _compare_conjunct(self, conjunct: Conjunct) -> Iterator[ValueComparison]:
        term, names = conjunct.term, conjunct.environment
        holds = self._tracer.evaluate_term(term, names, asserted=True)
        if not (is_printed_call(term) or term.op == "equal"):
            yield self._compare_condition(conjunct, holds)
            return
        is_reversed = term.op == "equal" and term.args[0].op == "constant" != term.args[1].op
        computed_term, stated_term = term.args[::-1] if is_reversed else term.args
        computed, stated = (self._tracer.evaluate_term(side, names) for side in (computed_term, stated_term))
        label, sort = self._format_label(computed_term, conjunct), computed_term.sort
        if sort in VALUATIONS and computed is not None and stated is not None:
            yield from self._compare_valuations(label, computed_term, computed, stated)
            return
        if is_printed_call(term) and stated is not None:
            stated_text = self._printed_texts[stated]
        elif stated_term.op == "constant" and sort == NUMBER:
            stated_text = stated_term.text
        else:
            stated_text = self._formatter.format_value(stated, stated_term.sort)
        row = ValueComparison(label, self._formatter.format_value(computed, sort), stated_text, bool(holds))
        if sort == NUMBER and computed is not None:
            row = row._replace(decimal=_format_decimal(computed, stated_text))
            if isinstance(computed, LogarithmicNumber):
                row, computed = row._replace(computed=str(computed)), computed.approximate(4 * len(stated_text) + 30)
            with suppress(SeparoidError):
                if not holds and "." in stated_text and printed(computed, stated_text):
                    note = f'it agrees as a printed decimal; write printed({computed_term.text}, "{stated_text}")'
                    row = row._replace(note=note)
        yield row

    def _compare_valuations(
        self, label: str, term: Term, computed: tables.Table, stated: tables.Table
    ) -> Iterator[ValueComparison]:
        """Yield a row for each entry of `computed`, the value of `term`, or one row if `stated` has another domain."""
        if computed.frame != stated.frame:
            frames = (self._formatter.format_frame(valuation.frame) for valuation in (computed, stated))
            yield ValueComparison(f"the domain of {label}", next(frames), next(frames), False)
            return
        for event, key in self._formatter.focus_on(term.text).format_keys(computed, stated).items():
            a, b = tables.get_value(computed, event), tables.get_value(stated, event)
            decimal = "" if term.sort.tag == "Ranking" else _format_decimal(a, "")
            texts = format_entry(a, term.sort), format_entry(b, term.sort)
            yield ValueComparison(f"{label} at {key}", *texts, a == b, decimal=decimal)

    def _compare_condition(self, conjunct: Conjunct, holds: bool | None) -> ValueComparison:
        """Return the row of a `conjunct` that is not an equation. If it is not true, its note gives the operands."""
        term = conjunct.term
        operands = (term.args[0] if term.op == "not" else term).args if not holds else ()
        evaluate_term, format_value = self._tracer.evaluate_term, self._formatter.format_value
        values = [
            f"{arg.text} = {format_value(evaluate_term(arg, conjunct.environment), arg.sort)}"
            for arg in operands
            if arg.text and arg.op != "constant" and arg.sort in (NUMBER, EVENT, *VALUATIONS)
        ]
        label = self._format_label(term, conjunct)
        return ValueComparison(label, _format_truth(holds), "true", bool(holds), note="; ".join(values))

    def _format_label(self, term: Term, conjunct: Conjunct) -> str:
        """Return the text of `term`, with the values of the loop variables of `conjunct` that it uses."""
        used_names = {name.partition("#")[0] for name in find_free_names(term)}
        values = [
            f"{name} = {self._formatter.format_value(value, sort)}"
            for name, sort, value in conjunct.bindings
            if name in used_names and sort in (NUMBER, EVENT, FRAME)
        ]
        prefix = f"in {conjunct.function_name}, " if conjunct.function_name else ""
        return prefix + (term.text or conjunct.text) + f" for {', '.join(values)}" * bool(values)


def _format_truth(holds: bool | None) -> str:
    return "undefined" if holds is None else str(bool(holds)).lower()


def _format_decimal(value: Any, stated_text: str) -> str:
    """Return `value` as a decimal with more digits than `stated_text`, or "" if it is an integer."""
    if isinstance(value, int | Fraction) and value.denominator == 1:
        return ""
    return decimal_text(value, max(MIN_DECIMAL_DIGITS, sum(map(str.isdigit, stated_text)) + 2))

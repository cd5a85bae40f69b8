"""A differential test: on each instance, the kernel's statement of a claim says what the reference evaluator does.

`RANDOM_TERMS=20000 pytest -s tests/proofs/kernel/test_translation.py` makes a longer run.
"""

import os
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from exact.claims.reader import read_claims
from exact.claims.reference import partitions
from exact.claims.reference.evaluator import Evaluator, FrameMismatchError, UndefinedTermError, is_valid_instance
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import MAX, NUMBER, PARAMETER_KINDS, SET, SUM
from proofs.kernel import CertificateError, assertions, expressions, focal
from proofs.kernel.formulas import TRUE
from proofs.kernel.terms import HERE
from proofs.kernel.translation import translate_claim, translate_parameters
from tests.proofs.kernel.interpreter import TermInterpreter
from tests.proofs.kernel.random_terms import generate_claim_text, generate_instance, set_probe

CLAIM_COUNT = int(os.environ.get("RANDOM_TERMS", "400"))
NUMERIC_SORTS = (NUMBER, SUM, MAX, SET)
INSTANCES_PER_CLAIM = 8
MAX_INTERPRETATIONS = 64


class UnassignedUnknownError(Exception):
    pass


class InstanceModel(TermInterpreter):
    """An instance of a claim, with truth values for some `unknown` formulas."""

    def __init__(self, claim, statement, instance, unknowns):
        self.worlds, self.everything = range(instance.world_count), partitions.make_full_event(instance.world_count)
        self.parameters = [instance.values[parameter.name] for parameter in claim.parameters]
        self.frames, self.cache, self.unknowns, self.constants = [], {}, unknowns, {HERE: 0}
        for generator in statement.generators:
            is_meet = isinstance(generator, tuple)
            self.frames.append(
                partitions.meet(*map(self.get_partition, generator)) if is_meet else instance.values[generator]
            )
        for name in statement.constants:
            event = self.parameters[name.args[0] - 1]
            self.constants[name] = event.bit_length() - 1 if name.op == "world" else event

    def get_entry(self, index, key, is_signed):
        parameter = self.parameters[index]
        return parameter.values.get(key, 0) if isinstance(parameter, Table) else parameter

    def get_unknown(self, *key):
        if key not in self.unknowns:
            raise UnassignedUnknownError(key)
        return self.unknowns[key]

    def get_status(self, lines):
        """The status that the lines give this instance; "misfit" where they do not vouch that its events fit."""
        status = None
        for line in lines:
            if line.role != "type" and not self.evaluate_term(line.implication, self.constants):
                if line.role != "defined":
                    return {"fits": "misfit", "assert": "fails"}.get(line.role, status or "unmet")
                status = "undefined"
        return status or "holds"


def compare_statuses(claim, statement, instance, expected):
    """The status on which both agree under some interpretation of the unknowns, or why there is none."""
    pending, statuses = [{}], set()
    for _ in range(MAX_INTERPRETATIONS):
        unknowns = pending.pop()
        try:
            statuses.add(InstanceModel(claim, statement, instance, unknowns).get_status(statement.lines))
        except UnassignedUnknownError as error:
            pending += [unknowns | {error.args[0]: truth} for truth in (False, True)]
        if expected in statuses:
            return expected
        if not pending:
            return "stricter fit" if "misfit" in statuses else "disagreement"
    return "too many unknowns"


def run_trials(seeds):
    """For each seed and instance: the result of `compare_statuses`, the claim's text and the instance."""
    for seed in seeds:
        random = Random(seed)
        (claim,) = read_claims(generate_claim_text(random))
        try:
            statement = translate_claim(claim)
        except CertificateError:
            continue
        evaluator, value = Evaluator(claim), claim.steps[-2].term
        for _ in range(INSTANCES_PER_CLAIM):
            instance = generate_instance(random)
            with suppress(UndefinedTermError, FrameMismatchError):
                instance = set_probe(instance, value.sort, evaluator.evaluate_term(value, instance))
            try:
                expected = evaluator.run_claim(instance).status
            except FrameMismatchError:
                expected = "misfit"
            yield compare_statuses(claim, statement, instance, expected), claim.text, instance


def test_the_translation_agrees_with_the_reference_evaluator():
    counts = Counter()
    for result, text, instance in run_trials(range(CLAIM_COUNT)):
        assert result != "disagreement", f"{text}\n{instance}"
        counts[result] += 1
    print(dict(counts))
    assert all(counts[status] > CLAIM_COUNT / 10 for status in ("holds", "fails", "unmet", "undefined", "misfit"))
    assert counts["stricter fit"] + counts["too many unknowns"] < counts.total() / 50


@pytest.mark.parametrize("type_name", [name for name, kind in PARAMETER_KINDS.items() if kind.sort in NUMERIC_SORTS])
def test_the_kernel_assumes_of_a_parameter_exactly_what_its_type_guarantees(type_name):
    sort = PARAMETER_KINDS[type_name].sort
    (claim,) = read_claims(f"@claim\ndef c(A: Frame, v: {type_name}{'[A]' * (sort != NUMBER)}):\n    assert v == v")
    statement, keys = translate_claim(claim), {NUMBER: [0], SET: [0, 1, 2, 3]}.get(sort, [1, 2])
    _, context = translate_parameters(claim, statement.generators)
    symbolic = context.bindings["v"].value
    entry = symbolic if sort == NUMBER else symbolic.pieces[0].mass if sort == SET else symbolic.function
    valid_count = 0
    for numbers in product([-1, 0, Fraction(1, 2), 1, 2], repeat=len(keys)):
        value = numbers[0] if sort == NUMBER else Table(sort, (1, 2), dict(zip(keys, numbers, strict=True)))
        instance = Instance(2, {"A": (1, 2), "v": value})
        model = InstanceModel(claim, statement, instance, {})
        is_assumed = (entry.signed or min(numbers) >= 0) and all(
            model.evaluate_term(line.formula, model.constants) for line in statement.lines if line.role == "type"
        )
        assert is_assumed == is_valid_instance(claim, instance), numbers
        valid_count += is_assumed
    assert valid_count > 1


@pytest.mark.parametrize(
    ("module", "name", "mutant"),
    [
        (focal, "make_reindex_premise", lambda _: TRUE),
        (expressions, "restrict_translation", lambda part, *_: part._replace(defined=TRUE)),
        (expressions, "sequence_translations", lambda _, second: second),
        (assertions, "_sequence_assertion", lambda _, second: second),
    ],
    ids=["a lookup under a guard justifies reindexing", "a guarded term is defined", "lazy operands", "lazy assertion"],
)
def test_a_fault_in_the_translation_is_detected(module, name, mutant, monkeypatch):
    monkeypatch.setattr(module, name, mutant)
    assert any(result == "disagreement" for result, _, _ in run_trials(range(400)))

from inspect import signature

from proofs.kernel.stored_format import FORMULA, NAME, NUMBER, RULES, TERM_OPERANDS
from proofs.kernel.terms import CONSTRUCTORS


def test_each_term_and_rule_declares_one_kind_for_each_operand():
    assert TERM_OPERANDS.keys() == CONSTRUCTORS.keys() == FORMULA.operators | NUMBER.operators | NAME.operators
    for operator, kinds in TERM_OPERANDS.items():
        assert len(signature(CONSTRUCTORS[operator]).parameters) == len(kinds)
    for rule in RULES.values():
        assert len(signature(rule.function).parameters) == 1 + len(rule.operand_kinds)

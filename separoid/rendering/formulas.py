"""Typesets a term of a claim in the notation of the papers."""

from collections.abc import Callable
from enum import IntEnum
from fractions import Fraction
from typing import Literal, NamedTuple

from exact.claims.frontend.sorts import is_printed_number
from exact.claims.operators import OPERATORS
from exact.claims.terms import SUM, TRUTH, Function, Term
from exact.numbers import exact_text
from separoid.rendering.typesetting import Italic, Math, Script, Upright, join_math, typeset_variable

Notation = Literal["operator", "arrow"]


class Precedence(IntEnum):
    """The binding strength of a formula's outermost operator."""

    OPEN, LOGIC, RELATION, SUM, PRODUCT, ATOM = range(6)


class TypesetFormula(NamedTuple):
    precedence: Precedence
    math: Math


# fmt: off
_INFIX: dict[str, tuple[Precedence, Math]] = {
    "equal": (Precedence.RELATION, " = "), "less": (Precedence.RELATION, " < "),
    "at_most": (Precedence.RELATION, " ≤ "),
    "coarser": (Precedence.RELATION, " ≤ "), "subset": (Precedence.RELATION, " ⊆ "),
    "add": (Precedence.SUM, " + "), "plus": (Precedence.SUM, " + "), "subtract": (Precedence.SUM, " − "),
    "join": (Precedence.SUM, " ∨ "), "meet": (Precedence.SUM, " ∧ "), "concat": (Precedence.SUM, " ⊎ "),
    "union": (Precedence.SUM, " ∪ "), "intersection": (Precedence.SUM, " ∩ "),
    "multiply": (Precedence.PRODUCT, " · "), "multiple": (Precedence.PRODUCT, " · "),
    "combine": (Precedence.PRODUCT, " · "),
    "divide": (Precedence.PRODUCT, " / "), "decombine": (Precedence.PRODUCT, " / "),
    "dempster()": (Precedence.SUM, " ⊕ "), "remove()": (Precedence.SUM, " ⊖ "), "compose()": (Precedence.SUM, " ▷ "),
    "printed()": (Precedence.RELATION, " ≈ "),
}
_LARGE_OPERATORS: dict[str, Math] = {
    "sum": "∑", "plus_all": "∑", "product": "∏", "combine_all": "∏", "join_all": "⋁", "union_all": "⋃",
    "min": Upright("min"), "max": Upright("max"),
}
_CONSTANTS = {"bottom": "ℰ", "empty": "∅", "everything": "𝒰"}
_FUNCTION_NAMES = {
    "neighbours": "ne", "q": "Q", "join_all": "join", "union_all": "union", "combine_all": "prod", "product": "prod",
    "plus_all": "sum",
}
# fmt: on


def _get_operator_key(term: Term) -> str:
    """Return the operator of `term`, or `name()` for a call of a function of the prelude."""
    return f"{term.value.name}()" if term.op == "call" and term.value.is_builtin else term.op


class FormulaWriter:
    """Typesets inlined terms, and collects in `definitions` the user's functions that they call."""

    def __init__(self, notation: Notation, indices: str) -> None:
        self.notation = notation
        self.indices = indices
        self.definitions: dict[str, Function] = {}

    def typeset_term(self, term: Term, precedence: int = Precedence.OPEN) -> Math:
        """Typeset `term`, in parentheses if it binds less tightly than `precedence`."""
        rules: tuple[Callable[[Term], TypesetFormula | None], ...] = (
            self._typeset_logic,
            self._typeset_comprehension,
            self._typeset_infix,
            self._typeset_atom,
        )
        formula = next(filter(None, (rule(term) for rule in rules)), None) or self._typeset_call(term)
        return formula.math if formula.precedence >= precedence else ["(", formula.math, ")"]

    def _typeset_binary(self, a: Term, sign: Math, b: Term, precedence: Precedence) -> TypesetFormula:
        return TypesetFormula(
            precedence, [self.typeset_term(a, precedence + 1), sign, self.typeset_term(b, precedence + 1)]
        )

    def _typeset_condition(self, given: Term) -> Math:
        return [] if given.op == "bottom" else [" ∣ ", self.typeset_term(given, Precedence.SUM)]

    def _typeset_logic(self, term: Term) -> TypesetFormula | None:
        """Typeset `term` if it is a connective, a conditional or a special relation, and otherwise return None."""
        match term:
            case Term("not", _, (Term("equal", _, (a, b)),)):
                return self._typeset_binary(a, " ≠ ", b, Precedence.RELATION)
            case Term("not", _, (a,)):
                return TypesetFormula(Precedence.RELATION, ["¬", self.typeset_term(a, Precedence.ATOM)])
            case Term("nonempty", _, (event,)):
                return TypesetFormula(Precedence.RELATION, [self.typeset_term(event, Precedence.SUM), " ≠ ∅"])
            case Term("equal", _, (a, b)) if a.sort == TRUTH:
                return self._typeset_binary(a, " ⇔ ", b, Precedence.LOGIC)
            case Term("or", _, (Term("not", _, (a,)), b)) if term.text.startswith("implies"):
                return self._typeset_binary(a, " ⇒ ", b, Precedence.OPEN)
            case Term("and" | "or", _, parts):
                sides = (
                    self.typeset_term(part, Precedence.LOGIC if part.op == term.op else Precedence.RELATION)
                    for part in parts
                )
                return TypesetFormula(Precedence.LOGIC, join_math(sides, Upright(f" {term.op} ")))
            case Term("less" | "at_most", _, (Term("constant") as a, b)):
                return self._typeset_binary(b, " > " if term.op == "less" else " ≥ ", a, Precedence.RELATION)
            case Term("if", _, (test, then, otherwise)):
                first, middle, last = (self.typeset_term(part, Precedence.LOGIC) for part in (then, test, otherwise))
                return TypesetFormula(Precedence.OPEN, [first, Upright(" if "), middle, Upright(", else "), last])
            case Term("independent", _, (frames, given)):
                condition = self._typeset_condition(given)
                if frames.op == "bag" and len(frames.args) == 2:
                    pair = self._typeset_binary(frames.args[0], " ⊥ ", frames.args[1], Precedence.RELATION)
                    return TypesetFormula(Precedence.RELATION, [pair.math, condition])
                return TypesetFormula(Precedence.RELATION, ["⊥", self.typeset_term(frames, Precedence.ATOM), condition])
            case Term("call", _, (v, a, b, given)) if _get_operator_key(term) == "conditionally_independent()":
                pair = self._typeset_binary(a, [" ⊥", Script(self.typeset_term(v)), " "], b, Precedence.RELATION)
                return TypesetFormula(Precedence.RELATION, [pair.math, self._typeset_condition(given)])
            case Term("factorizes", _, (p, frames)):
                return self._typeset_binary(p, Upright(" factorizes over "), frames, Precedence.RELATION)
        return None

    def _typeset_comprehension(self, term: Term) -> TypesetFormula | None:
        """Typeset `term` if it is a comprehension, alone or under a quantifier or a large operator."""
        loop = term.args[0] if term.op in ("all", "any", *_LARGE_OPERATORS) else term
        item = loop
        while item.op == "for" or (item.op == "if" and item.args[2].op == "bag" and not item.args[2].args):
            item = item.args[1]
        if loop.op != "for" or item.op != "bag" or len(item.args) != 1:
            return None
        ranges: list[Math] = []
        while loop is not item:
            bound: Math = [typeset_variable(loop.value), " ∈ "] if loop.op == "for" else []
            ranges.append([bound, self.typeset_term(loop.args[0], Precedence.LOGIC)])
            loop = loop.args[1]
        where, body = join_math(ranges), item.args[0]
        if term.op == "for":
            return TypesetFormula(Precedence.ATOM, ["{", self.typeset_term(body), " : ", where, "}"])
        if term.op in _LARGE_OPERATORS:
            return TypesetFormula(
                Precedence.SUM,
                [_LARGE_OPERATORS[term.op], Script(where), " ", self.typeset_term(body, Precedence.PRODUCT)],
            )
        return TypesetFormula(
            Precedence.OPEN, ["∀" if term.op == "all" else "∃", where, " : ", self.typeset_term(body)]
        )

    def _typeset_infix(self, term: Term) -> TypesetFormula | None:
        """Typeset `term` if its operator is infix, and otherwise return None."""
        if _get_operator_key(term) not in _INFIX:
            return None
        (precedence, sign), (a, b) = _INFIX[_get_operator_key(term)], term.args
        # The author's parentheses are kept, since a claim of associativity depends on them.
        is_associative_chain = (
            a.op == term.op and OPERATORS[term.op].is_associative and not term.text.startswith(f"({a.text})")
        )
        return TypesetFormula(
            precedence,
            [self.typeset_term(a, precedence + (not is_associative_chain)), sign, self.typeset_term(b, precedence + 1)],
        )

    def _typeset_atom(self, term: Term) -> TypesetFormula | None:
        """Typeset `term` if it has a notation that needs no parentheses, and otherwise return None."""

        def typeset_operand(index: int) -> Math:
            return self.typeset_term(term.args[index], Precedence.ATOM)

        def make_subscript(index: int) -> Script:
            return Script(self.typeset_term(term.args[index]))

        def add_superscript(mark: Math) -> TypesetFormula:
            is_raised = term.args[0].op in ("inverse", "repeat", "power", "complement", "normalize")
            is_raised |= self.notation == "arrow" and term.args[0].op in ("transport", "saturate")
            base = self._typeset_arguments(term.args[0]) if is_raised else typeset_operand(0)
            return TypesetFormula(Precedence.ATOM, [base, Script(mark, raised=True)])

        math: Math
        match _get_operator_key(term):
            case "constant" if isinstance(term.value, Fraction):
                precedence = (
                    Precedence.SUM
                    if term.value < 0
                    else Precedence.ATOM
                    if term.value.denominator == 1
                    else Precedence.PRODUCT
                )
                return TypesetFormula(precedence, exact_text(term.value).replace("-", "−"))
            case "power" | "repeat":
                return add_superscript(self.typeset_term(term.args[1]))
            case "inverse":
                return add_superscript("−1")
            case "complement":
                return add_superscript(Italic("c"))
            case "normalize" if self.notation == "operator":
                return add_superscript("↓")
            case "transport" | "saturate" if self.notation == "arrow":
                return add_superscript(["↓", self.typeset_term(term.args[1])])
            case "transport" | "saturate":
                math = [
                    Italic("π" if term.sort == SUM else "t"),
                    make_subscript(1),
                    self._typeset_arguments(term.args[0]),
                ]
            case "constant":
                math = Upright(str(term.value).lower())
            case "name":
                source_name = term.value.partition("#")[0]
                math = Upright(term.text) if source_name == "_" else typeset_variable(source_name)
            case "indices":
                math = typeset_variable(self.indices)
            case "bottom" | "empty" | "everything":
                math = _CONSTANTS[term.op]
            case "bag":
                math = ["{", join_math(map(self.typeset_term, term.args)), "}"]
            case "tuple" if is_printed_number(term.sort):
                math = Upright(term.text.strip("\"'").replace("-", "−"))
            case "tuple":
                math = self._typeset_arguments(*term.args)
            case "part":
                math = [typeset_operand(0), Script(str(term.value + 1))]
            case "at":
                math = [typeset_operand(0), make_subscript(1)]
            case "value":
                math = [typeset_operand(0), self._typeset_arguments(term.args[1])]
            case "count" | "abs":
                math = ["|", self.typeset_term(term.args[0]), "|"]
            case "unit" | "null":
                math = ["𝟏" if term.op == "unit" else "𝟎", make_subscript(0)]
            case "domain":
                math = [Italic("d"), self._typeset_arguments(term.args[0])]
            case "support" | "contour":
                math = [Italic("f" if term.op == "support" else "pl"), make_subscript(0)]
            case "bel" | "pl" | "q" | "solutions":
                head = Italic("s") if term.op == "solutions" else Upright(_FUNCTION_NAMES.get(term.op, term.op))
                math = [head, make_subscript(0), self._typeset_arguments(term.args[1])]
            case "elements" if term.args[0].op == "everything":
                math = typeset_operand(1)
            case "elements":
                math = [Italic("R"), make_subscript(0), self._typeset_arguments(term.args[1])]
            case "subsets":
                math = ["2", Script(self.typeset_term(term.args[0]), raised=True)]
            case "branch":
                math = [Italic("V"), Script(join_math(map(self.typeset_term, term.args)))]
            case "log2":
                math = [Upright("log"), Script("2"), self._typeset_arguments(term.args[0])]
            case "entropy" | "mutual_information()":
                head = Italic("H" if term.op == "entropy" else "I")
                frames = join_math(map(self.typeset_term, term.args[1:-1]), "; ")
                math = [head, make_subscript(0), "(", frames, self._typeset_condition(term.args[-1]), ")"]
            case "conditional()":
                math = [
                    typeset_operand(0),
                    Script([self.typeset_term(term.args[1]), " ∣ ", self.typeset_term(term.args[2])]),
                ]
            case _:
                return None
        return TypesetFormula(Precedence.ATOM, math)

    def _typeset_call(self, term: Term) -> TypesetFormula:
        """Typeset `term` as a function name with arguments, the default notation."""
        if term.op == "for":
            where = [typeset_variable(term.value), " ∈ ", self.typeset_term(term.args[0])]
            return TypesetFormula(
                Precedence.SUM, ["⊎", Script(where), " ", self.typeset_term(term.args[1], Precedence.PRODUCT)]
            )
        function_name = term.value.name if term.op in ("call", "in_turn") else _FUNCTION_NAMES.get(term.op, term.op)
        if term.op in ("call", "in_turn") and not term.value.is_builtin:
            self.definitions.setdefault(function_name, term.value)
        return TypesetFormula(Precedence.ATOM, [Upright(function_name), self._typeset_arguments(*term.args)])

    def _typeset_arguments(self, *terms: Term) -> Math:
        return ["(", join_math(map(self.typeset_term, terms)), ")"]

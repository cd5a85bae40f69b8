"""Terms of the calculus of sums in the notation of papers on belief functions."""

from collections.abc import Iterator, Sequence
from itertools import count

from exact.claims.terms import NUMBER, Claim
from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.normal_form import EMPTY, EVERYTHING, FALSE, TRUE
from proofs.kernel.sums.terms import Formula, Frame, Node, Number, Parameter, Variable, list_subterms, make_variable
from proofs.kernel.sums.translation import assign_frames

_LETTERS = {"subset": "UVWRST", "point": "xyzuvw", "parameter": "fgh"}


class SumFormatter:
    """Formats the terms of one goal. A variable that is not a parameter of `claim` keeps its first name."""

    def __init__(self, claim: Claim, step_index: int) -> None:
        self.parameters = claim.parameters
        self.frames = assign_frames(claim, step_index)
        self.names: dict[Node, str] = {}
        self._opened: list[Variable] = []

    def format_frame(self, frame: Frame) -> str:
        inside = {name: mask for name, mask in self.frames.items() if not mask & ~frame}
        finest = [
            n for n, mask in inside.items() if not any(mask != other and not mask & ~other for other in inside.values())
        ]
        return "∨".join(finest) or "⊥"

    def format_symbol(self, symbol: Node) -> str:
        if symbol not in self.names:
            if not symbol.args and 0 < symbol.data[0] <= len(self.parameters) and self._is_parameter(symbol):
                return self.parameters[int(symbol.data[0]) - 1].name
            taken = {*self.names.values(), *[parameter.name for parameter in self.parameters]}
            names = (f"{letter}{index or ''}" for index in count() for letter in _LETTERS[symbol.op])
            self.names[symbol] = next(name for name in names if name not in taken)
        return self.names[symbol]

    def _is_parameter(self, symbol: Node) -> bool:
        expected = {"subset": "Subset", "point": "Element"}.get(symbol.op)
        return symbol not in self._opened and expected in (None, self.parameters[symbol.data[0] - 1].type)

    def format_range(self, variables: Sequence[Variable]) -> str:
        """Return the subscript of a sum over `variables`, with their frames if the claim has several."""
        signs = {"subset": "⊆", "point": "∈"}
        has_frames = len(self.frames) > 1
        return ", ".join(
            self.format_symbol(v) + (f"{signs[v.op]}{self.format_frame(v.frame)}" if has_frames and v.frame else "")
            for v in variables
        )

    def _open(self, binder: Node) -> Iterator[tuple[tuple[Variable, ...], list[Node]]]:
        """Yield the variables and the bodies of `binder` once, and then free the variables' names."""
        guard = make_variable("point", len(self.parameters), 0)
        variables, bodies = nf.open_binder(binder, guard, *self.names, *self._opened)
        self._opened += variables
        yield variables, bodies
        del self._opened[-len(variables) :]
        for variable in variables:
            self.names.pop(variable, None)

    def format_event(self, event: Node, *, is_operand: bool = False) -> str:
        if event in (EMPTY, EVERYTHING):
            return "∅" if event is EMPTY else "Ω"
        if event.op == "subset":
            return self.format_symbol(event)
        (text,) = (
            self._format_extension(bodies[0], variables[0], is_operand) for variables, bodies in self._open(event)
        )
        return text

    def _format_extension(self, formula: Formula, point: Variable, is_operand: bool = True) -> str:
        """Return the set of the values of `point` at which `formula` holds."""
        if formula is TRUE:
            return "Ω"
        if formula.op == "member" and formula.args[1] is point:
            return self.format_symbol(formula.args[0])
        if nf.is_disjunction(formula):
            parts, sign = [self._format_extension(nf.make_not(part), point) for part in formula.args[0].args], "∪"
        elif formula.op == "not":
            return "~" + self._format_extension(formula.args[0], point)
        elif formula.op in ("and", "agree"):
            agreements = nf.find_agreements(point, formula)
            others = [part for part in nf.list_conjuncts(formula) if part.op != "agree" or point not in part.args]
            parts = [self._format_element(other, frame) for other, frame in agreements.items()]
            parts, sign = parts + [self._format_extension(part, point) for part in others], "∩"
        else:
            return self._format_projection(formula, point)
        text = sign.join(sorted(parts, key=lambda part: (part.startswith("~"), part)))
        return f"({text})" if is_operand and len(parts) > 1 else text

    def _format_element(self, point: Variable, frame: Frame) -> str:
        name = self.format_symbol(point)
        return name if len(self.frames) == 1 or frame == point.frame else f"{name}↓{self.format_frame(frame)}"

    def _format_projection(self, formula: Formula, point: Variable) -> str:
        texts = []
        for (inner,), (body,) in (
            self._open(formula) if formula.op == "exists" and formula.args[0].op == "point" else ()
        ):
            frame = nf.find_agreements(inner, body).get(point, 0)
            rest = nf.make_and(
                *set(nf.list_conjuncts(body)).difference(nf.list_conjuncts(nf.make_agreement(frame, inner, point)))
            )
            if point not in rest.free:
                texts.append(f"{self._format_extension(rest, inner)}↓{self.format_frame(frame)}")
        return texts[0] if texts else f"{{{self.format_symbol(point)}: {self.format_formula(formula)}}}"

    def format_formula(self, formula: Formula, *, is_operand: bool = False) -> str:
        if formula in (TRUE, FALSE):
            return "true" if formula is TRUE else "false"
        is_denied = formula.op == "not"
        atom = formula.args[0] if is_denied else formula
        args = atom.args
        match atom.op:
            case "and":
                parts = [self.format_formula(nf.make_not(p) if is_denied else p, is_operand=True) for p in args]
                text = (" or " if is_denied else " and ").join(sorted(parts))
                return f"({text})" if is_operand else text
            case "member":
                return f"{self.format_symbol(args[1])} {'∉' if is_denied else '∈'} {self.format_symbol(args[0])}"
            case "agree":
                return (" ≠ " if is_denied else " = ").join(self._format_element(point, atom.data[0]) for point in args)
            case "equal":
                return (" ≠ " if is_denied else " = ").join(
                    self.format_event(e) for e in sorted(args, key=lambda e: e.size)
                )
            case "zero" | "positive":
                return self.format_comparison(args[0], {"zero": "=≠", "positive": ">≤"}[atom.op][is_denied])
        (text,) = (
            self._format_binder(atom.op, variables[0], bodies[0], is_denied) for variables, bodies in self._open(atom)
        )
        return text

    def _format_binder(self, op: str, variable: Variable, body: Node, is_denied: bool) -> str:
        if op == "odd":
            return f"|{self._format_extension(body, variable, False)}| is {'even' if is_denied else 'odd'}"
        if op == "below":
            name = self.format_symbol(variable)
            relation = "> 0 for some" if is_denied else "≤ 0 for each"
            return f"Σ[{name}] ({self.format_number(body)})·f({name}) {relation} monotone f"
        if variable.op == "subset" or any(part.op in ("zero", "positive") for part in list_subterms(body)):
            condition = self.format_formula(nf.make_not(body) if is_denied else body, is_operand=True)
            return f"{condition} for {'all' if is_denied else 'some'} {self.format_range([variable])}"
        parts = nf.list_conjuncts(body)
        inside = nf.make_and(*[part for part in parts if part.op != "not"])
        outside = nf.make_or(*[part.args[0] for part in parts if part.op == "not"])
        left = self._format_extension(inside, variable, False)
        if outside is FALSE:
            return f"{left} {'=' if is_denied else '≠'} ∅"
        return f"{left} {'⊆' if is_denied else '⊈'} {self._format_extension(outside, variable, False)}"

    def format_comparison(self, number: Number, relation: str) -> str:
        """Return `number` in `relation` to 0, with its negative terms on the right."""
        left = nf.make_polynomial(term for term in nf.iter_terms(number) if term[1] > 0)
        return f"{self.format_number(left)} {relation} {self.format_number(nf.subtract(left, number))}"

    def format_number(self, number: Number, *, is_factor: bool = False) -> str:
        powers, guard, rest = nf.split_content(number) if len(number.args) > 1 else ({}, TRUE, number)
        if rest is not number:
            return f"{self._format_monomial(powers, guard, 1)}·{self.format_number(rest, is_factor=True)}"
        terms = sorted(
            (c < 0, self._format_monomial(nf.get_powers(m), m.args[0], abs(c))) for m, c in nf.iter_terms(number)
        )
        text = "".join(f" {'−' if is_negative else '+'} {term}" for is_negative, term in terms)
        text = text.removeprefix(" + ") if text.startswith(" + ") else text.replace(" − ", "−", 1) or "0"
        return f"({text})" if is_factor and (len(terms) > 1 or text.startswith("−")) else text

    def _format_monomial(self, powers: dict[Node, int], guard: Formula, coefficient: object) -> str:
        def format_power(atom: Node, exponent: int) -> str:
            text = self._format_atom(atom)
            is_open = text.startswith(("Σ", "Π", "max", "ln")) and (exponent != 1 or len(powers) > 1)
            return (f"({text})" if is_open else text) + {1: "", 2: "²", 3: "³"}.get(abs(exponent), f"^{abs(exponent)}")

        factors = [str(coefficient)] * (coefficient != 1)
        factors += [f"[{self.format_formula(guard)}]"] * (guard is not TRUE)
        factors += sorted(format_power(atom, k) for atom, k in powers.items() if k > 0)
        return "/".join(["·".join(factors) or "1", *[format_power(atom, k) for atom, k in powers.items() if k < 0]])

    def _format_atom(self, atom: Node) -> str:
        if atom.op == "entry":
            symbol = atom.args[0]
            is_number = (
                not symbol.args
                and 0 < symbol.data[0] <= len(self.parameters)
                and self.parameters[symbol.data[0] - 1].kind.sort == NUMBER
            )
            return self.format_symbol(symbol) + ("" if is_number else f"({self._format_key(atom)})")
        if atom.op in ("group", "log"):
            return ("ln " if atom.op == "log" else "") + self.format_number(atom.args[0], is_factor=True)
        (text,) = (self._format_aggregate(atom.op, variables, bodies) for variables, bodies in self._open(atom))
        return text

    def _format_key(self, entry: Node) -> str:
        text = self.format_event(entry.args[1])
        kind = Parameter(*entry.args[0].data)
        return text if kind.is_set else text.removesuffix(f"↓{self.format_frame(kind.frame)}")

    def _format_aggregate(self, op: str, variables: tuple[Variable, ...], bodies: list[Node]) -> str:
        if op == "sum" and len(variables) == 1 and (text := self._format_named_sum(variables[0], bodies[0].args[0])):
            return text
        condition = f": {self.format_formula(bodies[0])}" if op == "maximum" and bodies[0] is not TRUE else ""
        sign = {"sum": "Σ", "product": "Π", "maximum": "max"}[op]
        return f"{sign}[{self.format_range(variables)}{condition}] {self.format_number(bodies[-1], is_factor=True)}"

    def _format_named_sum(self, variable: Variable, monomial: Node) -> str | None:
        """Return the sum of `monomial` as a cardinality, a belief, a plausibility or a commonality, if it is one."""
        guard, atom = monomial.args[0], monomial.args[-1]
        if variable.op == "point":
            is_count = not monomial.data and len(self.frames) == 1
            return f"|{self._format_extension(guard, variable, False)}|" if is_count else None
        if monomial.data != (1,) or atom.op != "entry" or atom.args[1] is not variable:
            return None
        # The guard says that some point is in a set, or that none is; its quantifier may have been distributed.
        is_existential = guard.op == "exists" or nf.is_disjunction(guard)
        parts = [nf.make_not(part) for part in nf.list_conjuncts(nf.make_not(guard) if is_existential else guard)]
        if not parts or any(part.op != "exists" or part.args[0].op != "point" for part in parts):
            return None
        point = nf.make_unused_point(monomial, *self._opened, *self.names)
        body = nf.make_or(*[nf.instantiate(part, point) for part in parts])
        member = nf.make_member(variable, point)
        if_outside, if_inside = (nf.substitute(body, {member: value}) for value in (FALSE, TRUE))
        if variable in if_inside.free or variable in if_outside.free:
            return None
        if is_existential and if_outside is FALSE:
            function, argument = "pl", if_inside
        elif not is_existential and if_inside is FALSE:
            function, argument = "q", if_outside
        elif not is_existential and if_outside is FALSE:
            function, argument = "bel" if Parameter(*atom.args[0].data).is_normal else "b", nf.make_not(if_inside)
        else:
            return None
        return f"{function}({self.format_symbol(atom.args[0])}, {self.format_event(nf.make_event(point, argument))})"

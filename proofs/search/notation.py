"""Formats the kernel's terms as text, with the claim's parameter names."""

from itertools import accumulate

from exact.claims.terms import Claim
from proofs.kernel.arithmetic import to_monomial
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import FALSE, TRUE, get_conjuncts, make_conjunction, negate
from proofs.kernel.terms import HERE, Formula, Frame, Name, Number, World, substitute_name
from proofs.kernel.translation import KernelStatement
from proofs.search.chase import iter_generators


def _strip_parentheses(event: str) -> str:
    """Return the text `event` without its enclosing parentheses, if it has any."""
    depths = accumulate((character == "(") - (character == ")") for character in event[:-1])
    return event[1:-1] if all(depths) and len(event) > 1 else event


class TermFormatter:
    """Formats terms. `order` is a branch with the known order of frames, used to omit redundant generators."""

    def __init__(self, claim: Claim, statement: KernelStatement) -> None:
        self.parameters = [parameter.name for parameter in claim.parameters]
        self.generators = statement.generators
        self.order = statement.create_branch(Branch)
        self._names = {name: self.parameters[name.args[0] - 1] for name in statement.constants}
        self._unknown_numbers: dict[tuple[int, ...], int] = {}
        self._elements = {(frame, name): self._names[name] for name, frame in statement.constants.items()}

    def format_frame(self, frame: Frame, *, shorten: bool = True) -> str:
        """Format `frame` as a join. With `shorten`, omit each generator that is coarser than the join of the others."""
        for generator in reversed(list(iter_generators(frame))) if shorten else ():
            if self.order.is_coarser(generator, frame & ~generator):
                frame &= ~generator
        origins = [self.generators[generator.bit_length() - 1] for generator in iter_generators(frame)]
        names = (
            o if isinstance(o, str) else "({} ∧ {})".format(*(self._format_frame_operand(f, False) for f in o))
            for o in origins
        )
        return " ∨ ".join(names) or "bottom"

    def _format_frame_operand(self, frame: Frame, shorten: bool = True) -> str:
        """Format `frame`, in parentheses if it is a join."""
        text = self.format_frame(frame, shorten=shorten)
        return f"({text})" if " ∨ " in text else text

    def format_name(self, name: Name) -> str:
        """Format the world or subset `name`. New constants are numbered in order of first use."""
        index = name.args[0]
        if index <= 0:
            return ("x" if name.op == "world" else "X") + str(-index or "")
        if name not in self._names:
            same_type_count = sum(other.op == name.op and other.args[0] > len(self.parameters) for other in self._names)
            self._names[name] = f"{'w' if name.op == 'world' else 'E'}{same_type_count + 1}"
        text = self._names[name]
        return f"w_{text}" if name.op == "world" and index <= len(self.parameters) else text

    def reset_witness_names(self) -> None:
        """Restart the numbering of new constants at 1."""
        self._names = {name: text for name, text in self._names.items() if name.args[0] <= len(self.parameters)}

    def _format_argument(self, point: World) -> str:
        return "" if point is HERE else f"({self.format_name(point)})"

    def format_number(self, number: Number) -> str:
        """Format `number` in the notation of the proof's legend."""
        match number.op, number.args:
            case "add", (terms,):
                return "(" + " + ".join(map(self.format_number, terms)).replace("+ -", "- ") + ")"
            case "entry", (index, _, _, key):
                name: str = self.parameters[index]
                return name + (self._format_argument(key) if key.op == "world" else f"[{self.format_name(key)}]")
            case "sum", (domain, given, body, point):
                frames = f"{self.format_frame(domain)} → {self.format_frame(given)}"
                return f"Σ[{frames}]({self.format_number(body)}){self._format_argument(point)}"
            case "max", (given, body, point):
                return f"max[→ {self.format_frame(given)}]({self.format_number(body)}){self._format_argument(point)}"
            case "over", (names, body):
                ranges = ", ".join(f"{self.format_name(name)} ⊆ {self.format_frame(name.args[1])}" for name in names)
                return f"Σ[{ranges}]({self.format_number(body)})"
            case "tag", (event,):
                text = self.format_event(event, HERE) or f"{{x: {self.format_formula(event)}}}"
                return f"on({_strip_parentheses(text)})"
            case "factor", (fact, index, point):
                return f"factor {index + 1} of ({self.format_number(fact.args[0])}){self._format_argument(point)}"
        coefficient, powers, guard = to_monomial(number)
        numerator = [str(coefficient)] * (coefficient != 1) + sorted(
            self._format_power(atom, e) for atom, e in powers if e > 0
        )
        numerator += [f"[{self.format_formula(part)}]" for part in get_conjuncts(guard)]
        return " / ".join(
            [" · ".join(numerator) or "1", *(self._format_power(atom, -e) for atom, e in powers if e < 0)]
        )

    def _format_power(self, atom: Number, exponent: int) -> str:
        return self.format_number(atom) + (f"^{exponent}" if exponent != 1 else "")

    def _format_subformula(self, formula: Formula) -> str:
        """Format `formula`, in parentheses if it is compound."""
        text = self.format_formula(formula)
        return f"({text})" if formula.op in ("and", "or") or text.startswith("for ") else text

    def _format_bound_name(self, name: Name) -> str:
        return self.format_name(name) + ("" if name.op == "world" else f" ⊆ {self.format_frame(name.args[1])}")

    def format_formula(self, formula: Formula) -> str:
        """Format `formula` as an English clause."""
        match formula.op, formula.args:
            case "and" | "or", ((),):
                return "true" if formula is TRUE else "false"
            case "and", (parts,):
                return " and ".join(map(self._format_subformula, parts))
            case "or", (parts,):
                premises = [self._format_subformula(negate(part)) for part in parts if part.op == "not"]
                cases = " or ".join(self._format_subformula(part) for part in parts if part.op != "not")
                if not cases:
                    return f"not ({' and '.join(premises)})"
                return f"if {' and '.join(premises)} then {cases}" if premises else cases
            case "all" | "some", _ if short := self._format_as_set_relation(formula):
                return short
            case "all", (name, body):
                return f"for all {self._format_bound_name(name)}, {self.format_formula(body)}"
            case "some", (name, body):
                return f"for some {self._format_bound_name(name)}, {self.format_formula(body)}"
            case "not", (atomic,):
                return self._format_literal(atomic, False)
        return self._format_literal(formula, True)

    def format_event(self, formula: Formula, point: World) -> str | None:
        """Format the set of values of `point` at which `formula` is true, or return None if that is not possible."""
        if point not in formula.free:
            return {TRUE: "everything", FALSE: "∅"}.get(formula)
        match formula.op, formula.args:
            case "member", (name, _):
                return self.format_name(name)
            case "agree", (frame, u, v):
                other = u if v is point else v
                return (
                    self._elements.get((frame, other))
                    or f"{self._format_frame_operand(frame)}({self.format_name(other)})"
                )
            case "nonzero", (number,) if number.args[-1] is point and number.op == "entry":
                return f"supp({self.format_number(substitute_name(number, point, HERE))})"
            case "and" | "or", (parts,):
                sets = [self.format_event(part, point) for part in parts]
                return f"({(' ∩ ' if formula.op == 'and' else ' ∪ ').join(map(str, sets))})" if all(sets) else None
            case "not" | "all", _:
                inner = self.format_event(negate(formula), point)
                return inner and f"~{inner}"
            case "some", (name, body) if name.op == "world":
                links = [part for part in get_conjuncts(body) if point in part.free]
                if [link.op for link in links] == ["agree"] and name in links[0].free:
                    inner = self.format_event(
                        make_conjunction(tuple(part for part in get_conjuncts(body) if part not in links)), name
                    )
                    return inner and f"t[{self.format_frame(links[0].args[0])}]({_strip_parentheses(inner)})"
        return None

    def _format_as_set_relation(self, formula: Formula) -> str | None:
        """Format the quantified `formula` as a membership, an emptiness or an inclusion, or return None."""
        is_existential = formula.op == "some"
        existential = formula if is_existential else negate(formula)
        points = [
            name for name in existential.free if name.op == "world" and not 0 < name.args[0] <= len(self.parameters)
        ]
        if len(points) == 1 and (text := self.format_event(existential, points[0])):
            return f"{self.format_name(points[0])} {'∈' if is_existential else '∉'} {text}"
        name, body = existential.args
        if name.op != "world" or not (text := self.format_event(body, name)):
            return None
        negative_parts = [part for part in get_conjuncts(body) if part.op in ("not", "all")]
        if len(negative_parts) == 1 and (
            positive_text := self.format_event(
                make_conjunction(tuple(set(get_conjuncts(body)) - {negative_parts[0]})), name
            )
        ):
            superset = self.format_event(negate(negative_parts[0]), name)
            return f"{_strip_parentheses(positive_text)} {'⊈' if is_existential else '⊆'} {superset}"
        return f"{_strip_parentheses(text)} {'≠' if is_existential else '='} ∅"

    def _format_literal(self, formula: Formula, is_positive: bool) -> str:
        """Format the atomic `formula` if `is_positive`, and its negation otherwise."""
        match formula.op, formula.args:
            case "agree", (frame, u, v):
                first, second = sorted((self.format_name(u), self.format_name(v)))
                return f"{first}, {second} {'agree' if is_positive else 'differ'} on {self.format_frame(frame)}"
            case "member", (event, point):
                return f"{self.format_name(point)} {'∈' if is_positive else '∉'} {self.format_name(event)}"
            case "coarser", (a, b):
                return (" ≤ " if is_positive else " ≰ ").join(self.format_frame(side, shorten=False) for side in (a, b))
            case "independent", (frames, given):
                frame_list = ", ".join(map(self.format_frame, frames))
                return f"{frame_list} are {'' if is_positive else 'not '}independent given {self.format_frame(given)}"
            case "nonzero", (number,):
                return f"{self.format_number(number)} {'≠' if is_positive else '='} 0"
            case "equal", sides:
                return (" = " if is_positive else " ≠ ").join(
                    map(self.format_number, sorted(sides, key=lambda side: -side.size))
                )
            case "less", (a, b):
                return (
                    f"{self.format_number(a)} < {self.format_number(b)}"
                    if is_positive
                    else f"{self.format_number(b)} ≤ {self.format_number(a)}"
                )
            case "factorizes", (function, frames):
                verb = "factorizes" if is_positive else "does not factorize"
                return f"{self.format_number(function)} {verb} over {', '.join(map(self.format_frame, frames))}"
        number = self._unknown_numbers.setdefault(formula.args[0], len(self._unknown_numbers) + 1)
        return f"condition {number} {'holds' if is_positive else 'fails'}"


class PaperFormatter(TermFormatter):
    """Formats terms as papers do: a transport as f↓L, and a join of one-letter frames as AB."""

    def format_frame(self, frame: Frame, *, shorten: bool = True) -> str:
        text = super().format_frame(frame, shorten=shorten)
        names = text.split(" ∨ ")
        return "".join(names) if all(len(name) == 1 for name in names) else text

    def format_number(self, number: Number) -> str:
        """Format `number`. A sum or maximum is a transport if it ranges over the frame that its body depends on."""
        if number.op not in ("sum", "max"):
            return super().format_number(number)
        *_, given, body, point = number.args
        body_frame, text = body.free.get(HERE, 0), self.format_number(body)
        domain = number.args[0] if number.op == "sum" else body_frame
        if self.order.get_closure(domain | given) != self.order.get_closure(body_frame | given):
            return super().format_number(number)
        if point is HERE and self.order.get_closure(body_frame) == self.order.get_closure(given):
            return f"({text})" if " " in _strip_parentheses(text) == text else text
        operand = text if body.op in ("entry", "add") else f"({text})"
        arrow = "↓" if number.op == "sum" else "↓max "
        return f"{operand}{arrow}{self._format_frame_operand(given)}{self._format_argument(point)}"

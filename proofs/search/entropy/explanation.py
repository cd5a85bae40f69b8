"""A checked entropy proof in words: each inequality with its multiplier and its reason."""

from collections.abc import Iterable, Iterator
from typing import Any

from exact.claims.terms import Claim
from exact.logarithms import Real
from proofs.kernel.entropy.checker import Row, Step, check_entropy_proof
from proofs.kernel.entropy.formulas import CONSTANT, MINIMUM, TOTAL, Form, Unknown, combine_forms, make_information
from proofs.search.outline import ProofLine

_REASONS = {
    "shannon": "Shannon's inequality",
    "copy_independence": "independence of the copy",
    "copy_symmetry": "symmetry of the copy",
    "preserved_entropy": "the copy preserves this law",
    "preserved_cross_entropy": "the copy preserves this law",
    "cross_factorization": "factorization by an independence",
    "gibbs": "Gibbs's inequality",
}


def explain_entropy_proof(claim: Claim, certificate: Any) -> list[ProofLine]:
    """Return the lines of the proof of each assertion of `claim`."""
    assertions = [step.term for step in claim.steps if step.action == "assert"]
    lines = []
    for term, proof, (goal, steps) in zip(
        assertions, certificate["proofs"], check_entropy_proof(claim, certificate), strict=True
    ):
        subject = term.text if len(assertions) > 1 and term.text else "the assertion"
        heading = f"Suppose that {subject} fails. Entropies are those of {proof['potential']}."
        lines.append(ProofLine(heading, tuple(_Writer(goal.names, proof["potential"]).write_steps(steps))))
    return lines


class _Writer:
    def __init__(self, names: Iterable[str], potential: str) -> None:
        self.names, self.potential = list(names), potential

    def write_steps(self, steps: tuple[Step, ...]) -> Iterator[ProofLine]:
        if any(step.rule == "copy" for step in steps):
            self = _Writer(self.names, self.potential)  # another case may give the new variables other names
        for step in steps:
            match step.rule, step.operands:
                case "copy", [over, *sources]:
                    yield self._write_copy(over, sources, steps)
                case "independence", triple:
                    yield ProofLine(
                        f"{self._write_information(*triple)} = 0, or else these add up to a contradiction:",
                        self._write_rows(step),
                    )
                case "intersection", [subject, first, second]:
                    conclusion = self._write_information(subject, first ^ second, first & second)
                    yield ProofLine(f"{conclusion} = 0 by the intersection rule, since {self.potential} is positive.")
                case "preserve" | "finite", [_, first, second, given]:
                    variables, information = (
                        self._write_set(first | second | given),
                        self._write_information(first, second, given),
                    )
                    if step.rule == "finite":
                        yield ProofLine(f"g({variables}) is finite, since {information} = 0.")
                    else:
                        yield ProofLine(
                            f"The copy preserves the law of {variables}, since {information} = 0 with and without it."
                        )
                case "contradiction", _:
                    constant = combine_forms((row[0], row[3].form) for row in step.rows).get(CONSTANT, 0)
                    relation = ">" if any(row[3].relation == ">" for row in step.rows) else "≥"
                    yield ProofLine(f"These add up to {constant} {relation} 0, which is false:", self._write_rows(step))
                case _ if not step.cases:
                    yield ProofLine(f"The {step.branch.disjunctions[step.operands[0]][0]} cannot hold.")
                case _:
                    reason = step.branch.disjunctions[step.operands[0]][0]
                    for index, case in enumerate(step.cases, 1):
                        yield ProofLine(
                            f"Case {index} of {len(step.cases)} of the {reason}:", tuple(self.write_steps(case))
                        )

    def _write_copy(self, over: int, sources: list[int], steps: tuple[Step, ...]) -> ProofLine:
        originals = [self._write_set(source) for source in sources]
        originals = [f"({text})" if "," in text else text for text in originals]
        for original in originals:
            name = original.replace(" ", "") + "'"
            while name in self.names:
                name += "'"
            self.names.append(name)
        new = ", ".join(self.names[-len(sources) :])
        text = f"By the copy lemma, let {new} be a copy of {', '.join(originals)}"
        text += f" over {self._write_set(over)}." if over else ", independent of the rest."
        if any(rule in ("gibbs", "cross_factorization") for step in steps for _, rule, *_ in step.rows):
            text += f" Let g(S) be the cross entropy of S with {new} for {originals[0]}, relative to S."
        return ProofLine(text)

    def _write_rows(self, step: Step) -> tuple[ProofLine, ...]:
        lines = []
        for multiplier, rule, operands, row in step.rows:
            reason = step.branch.facts[operands[0]][0] if rule == "fact" else _REASONS[rule]
            oriented = Row(combine_forms([(1 if multiplier > 0 else -1, row.form)]), row.relation)
            lines.append(ProofLine(f"{abs(multiplier)} × [{self._write_row(oriented)}]  ({reason})"))
        return tuple(lines)

    def _write_row(self, row: Row) -> str:
        """Return `row` with its positive terms on the left and its negative terms on the right."""
        for sign in (1, -1):
            if information := self._match_information(combine_forms([(sign, row.form)])):
                return f"{information} {row.relation} 0" if sign > 0 else f"0 {row.relation} {information}"
        sides = [
            " + ".join(
                self._write_term(sign * factor, unknown) for unknown, factor in row.form.items() if sign * factor > 0
            )
            for sign in (1, -1)
        ]
        return f"{sides[0] or 0} {row.relation} {sides[1] or 0}"

    def _match_information(self, form: Form) -> str | None:
        """Return `form` as one conditional entropy or mutual information, if it is one."""
        sets = [unknown for unknown, factor in form.items() if isinstance(unknown, int) and factor == 1]
        if len(sets) not in (1, 2):
            return None
        given = min(
            [
                unknown
                for unknown in form
                if isinstance(unknown, int) and not unknown & ~(sets[0] & sets[-1]) and unknown not in sets
            ],
            default=0,
        )
        triple = sets[0] & ~given, sets[-1] & ~given, given
        return self._write_information(*triple) if form == make_information(*triple) else None

    def _write_information(self, first: int, second: int, given: int) -> str:
        condition = f" | {self._write_set(given)}" if given else ""
        if first == second:
            return f"H({self._write_set(first)}{condition})"
        return f"I({self._write_set(first)}; {self._write_set(second)}{condition})"

    def _write_term(self, factor: Real, unknown: Unknown) -> str:
        match unknown:
            case int(variables):
                text = f"H({self._write_set(variables)})"
            case ("cross", _, int(variables)):
                text = f"g({self._write_set(variables)})"
            case ("size", int(variables)):
                text = f"log2 |{self._write_set(variables)}|"
            case ("number", name):
                text = str(name)
            case _ if unknown in (TOTAL, MINIMUM):
                text = f"{'total' if unknown == TOTAL else 'min'}({self.potential})"
            case _:
                return f"({factor})" if " " in str(factor) else str(factor)
        return text if factor == 1 else f"{factor} {text}"

    def _write_set(self, variables: int) -> str:
        return ", ".join(name for index, name in enumerate(self.names) if variables >> index & 1)

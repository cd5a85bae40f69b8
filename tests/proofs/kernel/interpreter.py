"""The semantics of the kernel's terms in a finite model, implemented independently from docs/proofs.md."""

from fractions import Fraction
from itertools import product as tuples
from math import prod

from exact.claims.reference import partitions
from proofs.kernel.terms import HERE


class TermInterpreter:
    """A subclass sets `worlds`, `everything`, `frames` and an empty `cache`, and defines `get_entry`.

    It needs `get_unknown` only to evaluate an `unknown`.
    """

    def get_partition(self, frame):
        return partitions.join_all([p for g, p in enumerate(self.frames) if frame >> g & 1], self.everything)

    def get_block(self, frame, w):
        return next(x for x in self.get_partition(frame) if x >> w & 1)

    def get_range(self, name):
        return self.worlds if name.op == "world" else partitions.subsets(self.get_partition(name.args[1]))

    def evaluate_term(self, term, names):
        """Return the value of the kernel's `term`, with `names` mapped to worlds and subsets."""
        key = term, *(names[name] for name in term.free)
        if key not in self.cache:
            self.cache[key] = self._evaluate(term, names)
        return self.cache[key]

    def _evaluate(self, term, names):
        def evaluate_part(part):
            return self.evaluate_term(part, names)

        def evaluate_at_world(part, w):
            return self.evaluate_term(part, names | {HERE: w})

        match term.op, term.args:
            case "and" | "or", (parts,):
                return (all if term.op == "and" else any)(map(evaluate_part, parts))
            case "all" | "some", (name, body):
                truths = (self.evaluate_term(body, names | {name: x}) for x in self.get_range(name))
                return all(truths) if term.op == "all" else any(truths)
            case "not", (inner,):
                return not evaluate_part(inner)
            case "agree", (frame, u, v):
                return self.get_block(frame, names[u]) == self.get_block(frame, names[v])
            case "member", (event, point):
                return bool(names[event] >> names[point] & 1)
            case "coarser", (a, b):
                return partitions.is_coarser(self.get_partition(a), self.get_partition(b))
            case "independent", (frames, given):
                return partitions.independent(list(map(self.get_partition, frames)), self.get_partition(given))
            case "nonzero", (number,):
                return evaluate_part(number) != 0
            case "less", (a, b):
                return evaluate_part(a) < evaluate_part(b)
            case "equal", (a, b):
                return all(evaluate_at_world(a, w) == evaluate_at_world(b, w) for w in self.worlds)
            case "product", (coefficient, powers, guard):
                bases = [(Fraction(evaluate_part(base)), exponent) for base, exponent in powers]
                return (
                    coefficient * evaluate_part(guard) * prod(base**exponent if base else 0 for base, exponent in bases)
                )
            case "add", (terms,):
                return sum(map(evaluate_part, terms))
            case "entry", (index, frame, signed, key):
                return self.get_entry(
                    index, self.get_block(frame, names[key]) if key.op == "world" else names[key], signed
                )
            case "unknown", (path, operands):
                return self.get_unknown(path, *(names[name] for name in operands))
            case "tag", (event,):
                return 1000 ** (1 + sum(evaluate_at_world(event, w) << w for w in self.worlds))
            case "sum", (domain, given, body, point):
                blocks = map(
                    partitions.list_worlds,
                    partitions.elements(self.get_block(given, names[point]), self.get_partition(domain)),
                )
                return sum(Fraction(sum(evaluate_at_world(body, w) for w in block), len(block)) for block in blocks)
            case "max", (given, body, point):
                return max(
                    evaluate_at_world(body, w) for w in partitions.list_worlds(self.get_block(given, names[point]))
                )
            case "over", (bound, body):
                choices = tuples(*map(self.get_range, bound))
                return sum(
                    self.evaluate_term(body, names | dict(zip(bound, choice, strict=True))) for choice in choices
                )
        raise AssertionError(term.op)

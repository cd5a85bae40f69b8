"""The value of a term of the calculus of sums in one model, by brute force from the table in `terms.py`."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import log, prod
from random import Random

from exact.claims.reference import partitions
from proofs.kernel.sums.terms import GENERATOR_COUNT, Parameter

TOLERANCE = 1e-9  # for comparisons of logarithms, which are floats
X, Y, A, B = 1, 2, 1 << GENERATOR_COUNT // 2, 2 << GENERATOR_COUNT // 2


@cache
def list_upward_families(subsets):
    families = [frozenset()]
    for subset in sorted(subsets, reverse=True):
        supersets = {other for other in subsets if other != subset and other & subset == subset}
        families += [family | {subset} for family in families if supersets <= family]
    return families


class Model:
    """`generators` maps a bit to a partition. A symbol that `values` lacks gets a seeded random value."""

    def __init__(self, world_count, generators, values=(), seed=0):
        self.world_count, self.generators, self.values = world_count, generators, dict(values)
        self.everything, self.random, self.cache = partitions.make_full_event(world_count), Random(seed), {}

    def get_partition(self, frame):
        return partitions.join_all([p for bit, p in self.generators.items() if bit & frame], self.everything)

    def list_values(self, variable, *, is_counted=False):
        partition = self.get_partition(variable.frame)
        if variable.op == "subset":
            return partitions.subsets(partition)
        return [block.bit_length() - 1 for block in partition] if is_counted else range(self.world_count)

    def draw_value(self, symbol):
        if symbol.op != "parameter":
            return self.random.choice(self.list_values(symbol))
        kind, partition = Parameter(*symbol.data), self.get_partition(symbol.frame)
        keys = partitions.subsets(partition)[kind.is_normal :] if kind.is_set else partition
        table = {key: Fraction(self.random.choice([0, 0, 1, 2, -1 if kind.is_signed else 3])) for key in keys}
        if kind.is_normal and not sum(table.values()):
            table[keys[-1]] += 1
        return {key: value / sum(table.values()) for key, value in table.items()} if kind.is_normal else table

    def evaluate(self, node, bindings=None):
        bindings = bindings or {}
        if node in bindings:
            return bindings[node]
        if node.op in ("point", "subset", "parameter"):
            if node not in self.values:
                self.values[node] = self.draw_value(node)
            return self.values[node]
        key = (node, *[bindings.get(variable) for variable in node.free])
        if key not in self.cache:
            self.cache[key] = self.compute(node, bindings)
        return self.cache[key]

    def iter_bindings(self, variables, bindings, *, is_counted=False):
        for values in product(*[self.list_values(variable, is_counted=is_counted) for variable in variables]):
            yield bindings | dict(zip(variables, values, strict=True))

    def compute(self, node, bindings):
        op, args = node.op, node.args

        def evaluate(index):
            return self.evaluate(args[index], bindings)

        def list_bodies(index=-1):
            is_counted = op in ("sum", "product", "odd")
            return [
                self.evaluate(args[index], b)
                for b in self.iter_bindings(node.variables, bindings, is_counted=is_counted)
            ]

        match op:
            case "event":
                return sum(1 << world for world, is_member in enumerate(list_bodies()) if is_member)
            case "member":
                return bool(evaluate(0) >> evaluate(1) & 1)
            case "agree":
                return any(
                    block >> evaluate(0) & block >> evaluate(1) & 1 for block in self.get_partition(node.data[0])
                )
            case "not":
                return not evaluate(0)
            case "and":
                return all(map(evaluate, range(len(args))))
            case "exists":
                return any(list_bodies())
            case "equal":
                return evaluate(0) == evaluate(1)
            case "zero":
                return is_zero(evaluate(0))
            case "positive":
                return evaluate(0) > 0 and not is_zero(evaluate(0))
            case "odd":
                return sum(list_bodies()) % 2 == 1
            case "below":
                table = dict(zip(self.list_values(args[0]), list_bodies(), strict=True))
                totals = [sum(table[subset] for subset in family) for family in list_upward_families(tuple(table))]
                return max(totals) <= 0 and sum(table.values()) == 0
            case "polynomial":
                return sum(coefficient * evaluate(index) for index, coefficient in enumerate(node.data))
            case "monomial":
                factors = [evaluate(index) for index in range(1, len(args))] if evaluate(0) else [0]
                return (
                    0
                    if any(map(is_zero, factors))
                    else prod((Fraction(1) * a) ** k for a, k in zip(factors, node.data, strict=True))
                )
            case "entry":
                return evaluate(0).get(evaluate(1), 0)
            case "group":
                return evaluate(0)
            case "log":
                return 0 if is_zero(evaluate(0)) else log(abs(evaluate(0)))
            case "sum":
                return sum(list_bodies())
            case "product":
                return prod(list_bodies())
            case "maximum":
                return max((a for guard, a in zip(list_bodies(-2), list_bodies(), strict=True) if guard), default=0)
        raise AssertionError(op)


def is_zero(value):
    return abs(value) < TOLERANCE if isinstance(value, float) else value == 0


def generate_model(seed):
    """Two independent Variables X and Y, and two other partitions A and B, on up to four worlds."""
    random = Random(seed)
    rows, columns = random.choice([(1, 1), (2, 1), (1, 3), (2, 2), (2, 2)])
    worlds = range(rows * columns)

    def make_partition(labels):
        return tuple(sorted({sum(1 << w for w in worlds if labels[w] == label) for label in labels}))

    generators = {X: make_partition([w // columns for w in worlds]), Y: make_partition([w % columns for w in worlds])}
    generators |= {bit: make_partition([random.randrange(3) for _ in worlds]) for bit in (A, B)}
    return Model(len(worlds), generators, seed=seed)

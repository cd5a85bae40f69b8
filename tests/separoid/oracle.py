"""The claim language by brute force, written from its description and sharing no code with the product.

A claim's text is run as Python, on plain sets and fractions, so only trusted text may be given to it.
"""

import ast
import operator
from collections import Counter
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import combinations, product

ZERO, ONE = Fraction(0), Fraction(1)
GRID = [Fraction(a) for a in (0, 0, 0, 0, 1, 1, 1, 2, 2, 3, "1/2", "1/3")]
SORTS = {"Potential": "sum", "Distribution": "sum", "SignedPotential": "sum", "MaxPotential": "max"} | dict.fromkeys(
    ["SetPotential", "Mass", "SignedMass", "UnnormalizedMass"], "set"
)


class EvaluationStopped(Exception):
    """Ends a run as "fails", "unmet", "undefined" or "mismatch"."""


def require(condition, status):
    if not condition:
        raise EvaluationStopped(status)


class OracleEvent(frozenset):
    def __and__(self, other):
        return OracleEvent(self.intersection(other))

    def __or__(self, other):
        return OracleEvent(self.union(other))

    def __sub__(self, other):
        return OracleEvent(self.difference(other))


class OracleFrame(frozenset):
    def __or__(self, other):
        return OracleFrame(x & y for x in self for y in other if x & y)

    def __and__(self, other):
        return max((low for low in list_partitions(len(union(self))) if low <= self and low <= other), key=len)

    def __le__(self, other):
        return all(any(y <= x for x in self) for y in other)

    def __ge__(self, other):
        return other <= self

    def __lt__(self, other):
        return self <= other and self != other


class OracleBag(tuple):
    def __add__(self, other):
        return OracleBag((*self, *other))

    def __eq__(self, other):
        return Counter(self) == Counter(other)

    def __ne__(self, other):
        return not self == other

    def __hash__(self):
        return sum(map(hash, self))


class OracleValuation:
    def __init__(self, sort, frame, pairs):
        self.sort, self.frame = sort, frame
        self.values = dict.fromkeys(subsets(frame) if sort == "set" else frame, ZERO)
        for event, value in pairs:
            require(event in self.values, "mismatch")
            self.values[event] += value

    def __getitem__(self, event):
        keys = [event] if self.sort == "set" else elements(event, self.frame)
        require(len(keys) == 1 and keys[0] in self.values, "mismatch")
        return self.values[keys[0]]

    def __eq__(self, other):
        return (self.frame, self.values) == (other.frame, other.values)

    def __hash__(self):
        return hash(frozenset(self.values.items()))

    def __repr__(self):
        return repr([(sorted(event), str(value)) for event, value in self.values.items() if value])

    def map(self, function):
        return OracleValuation(self.sort, self.frame, [(event, function(a)) for event, a in self.values.items()])

    def __add__(self, other):
        frame = self.frame | other.frame
        return OracleValuation(
            self.sort, frame, [pair for v in (self, other) for pair in transport(v, frame).values.items()]
        )

    def __rmul__(self, number):
        return self.map(lambda a: a * number)

    def __sub__(self, other):
        return self + -1 * other

    def __mul__(self, other):
        if isinstance(other, Fraction):
            return other * self
        pairs = [(x & y, a * b) for x, a in self.values.items() if a for y, b in other.values.items() if b]
        return OracleValuation(
            self.sort, self.frame | other.frame, [(x, a) for x, a in pairs if x or self.sort == "set"]
        )

    def __pow__(self, exponent):
        return reduce(operator.mul, [self] * int(exponent))

    def __truediv__(self, other):
        if self.sort != "set":
            return self * other.map(reciprocal)
        frame = self.frame | other.frame
        ratio = {T: q(self, T) * reciprocal(q(other, T)) for T in subsets(frame)}
        signed = [(S, (-1) ** len(elements(T - S, frame)) * ratio[T]) for T in ratio for S in ratio if S <= T]
        return OracleValuation("set", frame, signed)


@cache
def list_partitions(n):
    labellings = product(range(n), repeat=n)
    frames = {OracleFrame(OracleEvent(w for w in range(n) if labels[w] == a) for a in labels) for labels in labellings}
    return sorted(frames, key=lambda frame: sorted(map(sorted, frame)))


def union(events):
    return reduce(operator.or_, events, OracleEvent())


@cache
def subsets(frame):
    return OracleBag(union(chosen) for k in range(len(frame) + 1) for chosen in combinations(frame, k))


def elements(event, frame):
    return OracleBag(x for x in frame if x & event)


def independent(*frames, given=None):
    blocks = given or [union(frames[0])]
    choices = (choice for z in blocks for choice in product([z], *(elements(z, frame) for frame in frames)))
    return all(reduce(operator.and_, choice) for choice in choices)


def transport(v, frame):
    if isinstance(v, OracleEvent):
        return union(elements(v, frame))
    if v.sort == "set":
        return OracleValuation("set", frame, [(transport(S, frame), a) for S, a in v.values.items() if a])
    aggregate = max if v.sort == "max" else sum
    return OracleValuation(v.sort, frame, [(y, aggregate(v[x] for x in elements(y, v.frame))) for y in frame])


def reciprocal(a):
    return 1 / a if a else ZERO


def normalize(v):
    pairs = [(event, a) for event, a in v.values.items() if event]
    total = (max if v.sort == "max" else sum)(a for _, a in pairs)
    return OracleValuation(v.sort, v.frame, [(event, a / total) for event, a in pairs])


def q(m, event):
    return sum((a for S, a in m.values.items() if event <= S), ZERO)


def pl(m, event):
    return sum((a for S, a in m.values.items() if event & S), ZERO)


def pignistic(m):
    shares = [(elements(S, m.frame), a) for S, a in normalize(m).values.items()]
    return OracleValuation("sum", m.frame, [(x, a / len(xs)) for xs, a in shares for x in xs])


def solutions(p, event):
    candidates = elements(event, p.frame)
    return union(x for x in candidates if all(p[y] <= p[x] for y in candidates))


def select_extreme(pick, *numbers):
    numbers = numbers if len(numbers) > 1 else numbers[0]
    require(numbers, "undefined")
    return pick(numbers)


def evaluate_thunk(thunk):
    """Return the value of `thunk`, or the status that explains why it has none."""
    try:
        return thunk()
    except ZeroDivisionError:
        return "undefined"
    except EvaluationStopped as stop:
        return str(stop)


def defined(thunk):
    return not isinstance(assign(thunk), str)


def assign(thunk):
    """The value of an assignment, which is "undefined" if it has none."""
    value = evaluate_thunk(thunk)
    require(not isinstance(value, str) or value == "undefined", "mismatch")
    return value


def read(value):
    require(not isinstance(value, str), "undefined")
    return value


def assume(thunk):
    value = assign(thunk)
    require(value and not isinstance(value, str), "unmet")


def equation(left, right):
    """An asserted equation."""
    sides = assign(left), assign(right)
    return all(isinstance(side, str) for side in sides) or read(sides[0]) == read(sides[1])


def has_truth_value(expected, thunks):
    """Whether one of `thunks` evaluates to `expected`. If none does, a mismatch or an undefined item is propagated."""
    values = [evaluate_thunk(thunk) for thunk in thunks]
    if expected not in values:
        for status in ("mismatch", "undefined"):
            require(status not in values, status)
    return expected in values


def make_constant_valuation(sort, frame, value):
    return OracleValuation(sort, frame, [(event, value) for event in ([union(frame)] if sort == "set" else frame)])


@cache
def make_builtins(n):
    """Return the built-in names of the claim language on `n` worlds."""
    everything = OracleEvent(range(n))
    bottom = OracleFrame([everything])
    functions = [Fraction, union, subsets, elements, independent, transport, normalize, q, pl, pignistic, solutions]
    return {function.__name__: function for function in [*functions, defined, assign, read, assume, equation]} | {
        "Bag": OracleBag,
        "empty": OracleEvent(),
        "everything": everything,
        "bottom": bottom,
        "complement": lambda event: everything - event,
        "all": lambda thunks: not has_truth_value(False, thunks),
        "any": lambda thunks: has_truth_value(True, thunks),
        "len": lambda items: Fraction(len(items)),
        "sum": lambda numbers: sum(numbers, ZERO),
        "prod": lambda numbers: reduce(operator.mul, numbers, ONE),
        "min": lambda *numbers: select_extreme(min, *numbers),
        "max": lambda *numbers: select_extreme(max, *numbers),
        "commute": lambda A, B: independent(A, B, given=A & B),
        "domain": lambda v: v.frame,
        "unit": lambda kind: make_constant_valuation(*kind, ONE),
        "null": lambda kind: make_constant_valuation(*kind, ZERO),
        "positive": lambda v: all(a > 0 for event, a in v.values.items() if event),
        "scale": lambda v: normalize(v) if defined(lambda: normalize(v)) else 0 * v,
        "remove": lambda v, w: normalize(v / w),
        "dempster": lambda v, w: normalize(v * w),
        "compose": lambda v, w: normalize(normalize(v * w) / transport(w, v.frame & w.frame)),
        "inverse": lambda p: p.map(reciprocal),
        "support": lambda p: p.map(bool),
        "conditional": lambda p, A, given=bottom: transport(p, A | given) / transport(p, given),
        "potential": lambda A, pairs: OracleValuation("sum", A, pairs),
        "max_potential": lambda A, pairs: OracleValuation("max", A, pairs),
        "set_potential": lambda A, pairs: OracleValuation("set", A, pairs),
        "focal": lambda m: OracleBag(S for S, a in m.values.items() if a),
        "bel": lambda m, T: sum((a for S, a in m.values.items() if S and S <= T), ZERO),
        "contour": lambda m: OracleValuation("sum", m.frame, [(x, pl(m, x)) for x in m.frame]),
    }


def make_call_node(function_name, *args):
    return ast.Call(ast.Name(function_name, ast.Load()), list(args), [])


def make_thunk_node(body, *names):
    """Return a lambda without arguments for `body` that captures the current values of `names`."""
    captured = [ast.Name(name, ast.Load()) for name in names]
    return ast.Lambda(ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, captured), body)


class SemanticsRewriter(ast.NodeTransformer):
    """Rewrites Python syntax to the claim language's semantics: exact numbers, bags, and lazy built-ins."""

    def visit(self, node):
        if isinstance(node, ast.Call) and (lazy := self.rewrite_lazy_call(node.func.id, *node.args)):
            return lazy
        match self.generic_visit(node):
            case ast.Constant(int() | float()) if not isinstance(node.value, bool):
                return make_call_node("Fraction", ast.Constant(str(node.value)))
            case ast.List() | ast.ListComp() | ast.GeneratorExp():
                return make_call_node("Bag", node)
            case ast.UnaryOp(ast.Invert(), event):
                return make_call_node("complement", event)
            case ast.Subscript(ast.Name(kind), frame) if kind in SORTS:
                return ast.Tuple([ast.Constant(SORTS[kind]), frame], ast.Load())
        return node

    def rewrite_lazy_call(self, function_name, *args):
        """Return the call of `function_name` with `args` wrapped in thunks, or None if the function is strict."""
        match function_name, args:
            case "defined" | "assign" | "assume" | "equation" | "check", terms:
                return make_call_node(function_name, *(make_thunk_node(self.visit(term)) for term in terms))
            case "implies", [a, b]:
                return self.visit(ast.BoolOp(ast.Or(), [ast.UnaryOp(ast.Not(), a), b]))
            case "all" | "any", [ast.List(items)]:
                return make_call_node(
                    function_name,
                    ast.List([make_thunk_node(make_call_node("bool", self.visit(item))) for item in items], ast.Load()),
                )
            case "all" | "any", [ast.GeneratorExp(item, [ast.comprehension(x, source, tests), *loops])]:
                item = make_call_node(function_name, ast.GeneratorExp(item, loops)) if loops else item
                for test in reversed(tests):
                    item = ast.IfExp(test, item, ast.Constant(function_name == "all"))
                loop = ast.comprehension(x, self.visit(source), [], 0)
                return make_call_node(
                    function_name,
                    ast.GeneratorExp(make_thunk_node(make_call_node("bool", self.visit(item)), x.id), [loop]),
                )


def mark_equations(node):
    """The asserted expression `node` with a call of `equation` for each equation in an asserted position."""
    match node:
        case ast.Compare(left, [ast.Eq()], [right]):
            return make_call_node("equation", left, right)
        case ast.BoolOp(ast.And(), operands):
            node.values = [mark_equations(operand) for operand in operands]
        case ast.BoolOp(ast.Or(), operands) | ast.Call(ast.Name("implies"), operands):
            operands[-1] = mark_equations(operands[-1])
        case ast.IfExp(_, then, otherwise):
            node.body, node.orelse = mark_equations(then), mark_equations(otherwise)
        case ast.Call(ast.Name("all"), [ast.List() as items]):
            items.elts = [mark_equations(item) for item in items.elts]
        case ast.Call(ast.Name("all"), [ast.GeneratorExp() as items]):
            items.elt = mark_equations(items.elt)
    return node


class ClaimBody(ast.NodeTransformer):
    """Makes a claim's lines go on past an undefined assignment or assertion."""

    def __init__(self):
        self.assigned_names = set()

    def visit_Name(self, node):
        return (
            make_call_node("read", node) if node.id in self.assigned_names and isinstance(node.ctx, ast.Load) else node
        )

    def visit_Assign(self, node):
        node.value = make_call_node("assign", self.visit(node.value))
        self.assigned_names.add(node.targets[0].id)
        return node

    def visit_Assert(self, node):
        return ast.Expr(make_call_node("check", mark_equations(self.visit(node.test))))


def compile_tree(tree, mode):
    return compile(ast.fix_missing_locations(SemanticsRewriter().visit(tree)), "<claim>", mode)


@lru_cache
def compile_term(term):
    return compile_tree(ast.parse(term, mode="eval"), "eval")


def evaluate_term(term, n, values):
    return evaluate_thunk(lambda: eval(compile_term(term), make_builtins(n) | values))


class Oracle:
    """Evaluates the last claim of `text`. `types` gives each parameter's type and the frame in its brackets."""

    def __init__(self, text):
        module = ast.parse(text)
        claim = module.body[-1]
        self.name, self.types, claim.decorator_list = claim.name, {}, []
        for arg in claim.args.args:
            kind, _, frame = ast.unparse(arg.annotation).removesuffix("]").partition("[")
            self.types[arg.arg], arg.annotation = (kind, frame), None
        ClaimBody().visit(claim)
        self.code = compile_tree(module, "exec")

    def run_claim(self, n, values):
        """Return the status of the claim on `n` worlds for the parameter `values`."""
        assertion_values = []

        def check(thunk):
            assertion_values.append(assign(thunk))
            require(assertion_values[-1], "fails")

        exec(self.code, names := make_builtins(n) | {"check": check})
        status = evaluate_thunk(lambda: names[self.name](**values)) or "holds"
        is_undefined = any(isinstance(value, str) for value in assertion_values)
        return "undefined" if is_undefined and status in ("holds", "unmet") else status

    def is_valid_configuration(self, n, frames):
        """Whether `frames` separate all `n` worlds, and the variables among them are independent."""
        variables = [frame for name, frame in frames.items() if self.types[name][0] == "Variable"]
        separates_worlds = len(reduce(operator.or_, frames.values(), make_builtins(n)["bottom"])) == n
        return separates_worlds and (not variables or independent(*variables))

    def list_configurations(self, n):
        names = [name for name, (kind, _) in self.types.items() if kind in ("Frame", "Variable")]
        choices = (dict(zip(names, frames, strict=True)) for frames in product(list_partitions(n), repeat=len(names)))
        return [frames for frames in choices if self.is_valid_configuration(n, frames)]

    def sample_values(self, n, frames, rng, grid=GRID):
        """Return `frames` with a random value from `grid` for each other parameter."""
        values = dict(frames)
        for name, (kind, frame) in self.types.items():
            if name not in frames:
                values[name] = sample_value(kind, frame and evaluate_term(frame, n, values), rng, grid)
        return values

    def parse_witness(self, n, witness):
        """Return the values of the JSON `witness` on `n` worlds, asserting that each has its declared type."""
        values, frames = {}, {}
        for name, (kind, frame) in self.types.items():
            data, frame = witness[name], frame and evaluate_term(frame, n, values)
            if kind in ("Frame", "Variable"):
                value = frames[name] = OracleFrame(map(OracleEvent, data))
                assert value in list_partitions(n)
            elif kind in SORTS:
                value = OracleValuation(SORTS[kind], frame, [(OracleEvent(event), Fraction(a)) for event, a in data])
                assert "Signed" in kind or min(value.values.values()) >= 0
                if kind == "UnnormalizedMass":
                    assert sum(value.values.values()) == 1
                else:
                    assert "Potential" in kind or value == normalize(value)
            elif kind in ("Weight", "Real"):
                value = Fraction(data)
                assert kind == "Real" or 0 <= value <= 1
            else:
                value = OracleEvent(data)
                assert value in (frame if kind == "Element" else subsets(frame))
            values[name] = value
        assert self.is_valid_configuration(n, frames)
        return values


def sample_value(kind, frame, rng, grid):
    if kind == "Real":
        return rng.choice([1, -1]) * rng.choice(grid)
    if kind == "Weight":
        return min(a := rng.choice(grid), reciprocal(a))
    if kind not in SORTS:
        return rng.choice(list(frame if kind == "Element" else subsets(frame)))
    keys = subsets(frame) if SORTS[kind] == "set" else frame
    if len(keys) > 3 and 0 in grid and rng.random() < 0.5:
        keys = rng.sample(list(keys), 2)
    signs = [1, 1, -1] if "Signed" in kind else [1]
    v = OracleValuation(SORTS[kind], frame, [(key, rng.choice(signs) * rng.choice(grid)) for key in keys])
    if "Potential" in kind:
        return v
    if kind == "UnnormalizedMass" and (total := sum(v.values.values())):
        return (1 / total) * v
    return normalize(v) if defined(lambda: normalize(v)) else sample_value(kind, frame, rng, grid)

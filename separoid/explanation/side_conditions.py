"""Candidate side conditions on the parameters of a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations, permutations

from exact.claims.frontend import overloads
from exact.claims.frontend.files import load_prelude
from exact.claims.frontend.scopes import AlgebraType, CheckerContext
from exact.claims.frontend.sorts import make_constant
from exact.claims.terms import EVENT, NUMBER, SET, VALUATIONS, Claim, Parameter, Term
from exact.claims.traversal import find_free_names
from proofs.kernel.entropy.checker import Branch
from proofs.kernel.entropy.formulas import Inequality, make_information
from proofs.search.entropy.prover import iterate_goals
from proofs.search.entropy.tactics import measure_coverage

MAX_INDEPENDENCE_FRAMES = 5
_MASS_PREDICATES = ("nondogmatic", "consonant", "simple", "bayesian", "categorical")


def generate_side_conditions(claim: Claim) -> list[Term]:
    """Return the candidates for `claim`, roughly weakest first. The `text` of each can be pasted into `assume(...)`."""
    simple_parameters = [p for p in claim.parameters if not p.index_variable and not p.label]
    frames = [p for p in simple_parameters if p.type in ("Frame", "Variable")]
    valuations = [p for p in simple_parameters if p.kind.sort in VALUATIONS]
    return [
        *_generate_frame_conditions(frames),
        *_generate_valuation_conditions(valuations),
        *_generate_event_and_weight_conditions(simple_parameters),
        *_generate_independences(claim, frames),
    ]


def _make_name_term(parameter: Parameter) -> Term:
    return Term("name", parameter.kind.sort, value=parameter.name, text=parameter.name)


def _call_builtin(function_name: str, *parameters: Parameter, given: Sequence[Parameter] = ()) -> Term:
    """Return the term that applies the built-in `function_name` to `parameters`, and to the join of `given` if any."""
    builtin = load_prelude()[function_name]
    assert not isinstance(builtin, Term | AlgebraType)
    frames = list(map(_make_name_term, given))
    keywords = {"given": reduce(lambda a, b: Term("join", a.sort, (a, b)), frames)} if given else {}
    arguments = [p.name for p in parameters] + ([f"given={' | '.join(p.name for p in given)}"] if given else [])
    term = builtin(CheckerContext({}, {}), *map(_make_name_term, parameters), **keywords)
    return replace(term, text=f"{function_name}({', '.join(arguments)})")


def _make_comparison(a: Term, sign: str, b: Term) -> Term:
    return replace(overloads.resolve_comparison(CheckerContext({}, {}), sign, a, b), text=f"{a.text} {sign} {b.text}")


def _make_number(value: int) -> Term:
    return replace(make_constant(value), text=str(value))


def _get_builtin_constant(name: str) -> Term:
    term = load_prelude()[name]
    assert isinstance(term, Term)
    return replace(term, text=name)


def _generate_frame_conditions(frames: list[Parameter]) -> Iterator[Term]:
    """Yield conditions on `frames`. Variables are already independent, so each involves a parameter of type `Frame`."""
    pairs = [(a, b) for a, b in combinations(frames, 2) if "Frame" in (a.type, b.type)]
    yield from (_call_builtin("commute", a, b) for a, b in pairs)
    for a, b in combinations(frames, 2):
        others = [c for c in frames if c not in (a, b) and "Frame" in (a.type, b.type, c.type)]
        yield from (_call_builtin("independent", a, b, given=[c]) for c in others)
    yield from (_call_builtin("independent", a, b) for a, b in pairs)
    yield from (
        _make_comparison(_make_name_term(low), "<=", _make_name_term(high))
        for pair in pairs
        for low, high in permutations(pair)
    )
    for c, (a, b) in ((c, pair) for pair in combinations(frames, 2) for c in frames if c not in pair):
        if "Frame" in (a.type, b.type, c.type):
            joined = overloads.resolve_binary(CheckerContext({}, {}), "|", _make_name_term(a), _make_name_term(b))
            yield _make_comparison(_make_name_term(c), "<=", replace(joined, text=f"{a.name} | {b.name}"))


def _generate_valuation_conditions(valuations: list[Parameter]) -> Iterator[Term]:
    """Yield conditions of dominance, positivity and mass class on `valuations`."""
    same_sort_pairs = [(v, w) for v, w in permutations(valuations, 2) if v.kind.sort == w.kind.sort]
    yield from (_call_builtin("dominates", w, v) for v, w in same_sort_pairs)
    masses = [m for m in valuations if m.kind.sort == SET]
    yield from (_call_builtin("proper", m) for m in masses if m.kind.is_signed)
    yield from (_call_builtin("conflict_free", m, n) for m, n in combinations(masses, 2))
    yield from (_call_builtin("positive", v) for v in valuations)
    yield from (_call_builtin(predicate, m) for predicate in _MASS_PREDICATES for m in masses)


def _generate_event_and_weight_conditions(parameters: list[Parameter]) -> Iterator[Term]:
    """Yield conditions that exclude extreme subsets and numbers, conflict, and disjoint events, among `parameters`."""
    for parameter in parameters:
        if parameter.type == "Subset":
            yield from (
                _make_comparison(_make_name_term(parameter), "!=", _get_builtin_constant(extreme))
                for extreme in ("empty", "everything")
            )
        elif parameter.kind.sort == NUMBER:
            bounds = [("!=", 0), ("!=", 1)] if parameter.kind.is_weight else [("!=", 0), (">=", 0), (">", 0), ("<=", 1)]
            yield from (_make_comparison(_make_name_term(parameter), sign, _make_number(n)) for sign, n in bounds)
        elif parameter.kind.has_unit_sum:
            conflict = overloads.resolve_subscript(_make_name_term(parameter), _get_builtin_constant("empty"))
            yield _make_comparison(replace(conflict, text=f"{parameter.name}[empty]"), "==", _make_number(0))
    for s, t in combinations([p for p in parameters if p.kind.sort == EVENT], 2):
        intersection = replace(
            overloads.resolve_binary(CheckerContext({}, {}), "&", _make_name_term(s), _make_name_term(t)),
            text=f"{s.name} & {t.name}",
        )
        yield _make_comparison(intersection, "!=", _get_builtin_constant("empty"))


def _generate_independences(claim: Claim, frames: list[Parameter]) -> Iterator[Term]:
    """Yield the elementary independences of `frames`, but not the conclusion, if `claim` is about such statements."""
    if len(frames) > MAX_INDEPENDENCE_FRAMES or not measure_coverage(claim):
        return
    last_index = max(index for index, step in enumerate(claim.steps) if step.action == "assert")
    name, goal = next(iterate_goals(replace(claim, where_defined=True), last_index))
    (potential,) = (parameter for parameter in claim.parameters if parameter.name == name)
    frames = [frame for frame in frames if potential.frame and frame.name in find_free_names(potential.frame)]
    facts, bits = Branch.start(goal), {frame: 1 << claim.frames.index(frame) for frame in frames}
    for size in range(len(frames) - 1):
        for a, b in combinations(frames, 2):
            for given in combinations([frame for frame in frames if frame not in (a, b)], size):
                information = make_information(bits[a], bits[b], sum(bits[frame] for frame in given))
                if not facts.has_fact(Inequality(information, is_strict=True)):
                    yield _call_builtin("conditionally_independent", potential, a, b, given=given)

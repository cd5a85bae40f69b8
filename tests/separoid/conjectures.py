"""Seeded random claims over the whole language. Each is true on a few instances, so most are true or nearly true."""

import random
import re
from collections import defaultdict
from fractions import Fraction
from itertools import permutations

from tests.separoid.oracle import GRID, Oracle, evaluate_term

# <sort> is a term of that sort. @ and $ are new names for events, which the terms in {braces} may use.
PAIRS = "for @ in focal(SAME) for $ in focal(OTHER)"
POINTWISE = """<V> * <V>; <V> * <V>; transport(<V>, <frame>); transport(<V>, <frame>); transport(<V> * <V>, <frame>);
    <V> / <V>; normalize(<V>); scale(<V>); dempster(<V>, <V>); remove(<V>, <V>); compose(<V>, <V>); <V> + <V>;
    <number> * <V>; <V> ** 2; unit(TYPE[<frame>]); null(TYPE[<frame>]); <V> if <truth> else <V>"""
POTENTIALS = """inverse(<V>); support(<V>); conditional(<V>, <frame>, given=<frame>)"""
GRAMMAR = {
    "frame": "<frame> | <frame>; <frame> | <frame>; <frame> & <frame>; domain(<V>); bottom",
    "event": """<event> & <event>; <event> | <event>; <event> - <event>; ~<event>; <event> or <event>; empty;
        everything; <event> and <event>; transport(<event>, <frame>); transport(<event>, <frame>);
        solutions(<max>, <event>); solutions(<sum>, <event>); union(<events>)""",
    "events": """elements(<event>, <frame>); elements(everything, <frame>); subsets(<frame>); focal(<set>);
        focal(<set>); [<event>, <event>]; <events> + <events>; [{event} for @ in <events>];
        [@ for @ in <events> if {truth}]""",
    "number": """<number> + <number>; <number> - <number>; <number> * <number>; <number> / <number>; <number> ** 2;
        <number> ** -1; <number> ** 0; abs(<number>); min(<number>, <number>); max(<number>, <number>); 0; 1; 2; 0.5;
        len(<frame>); len(<events>); <V>[<event>]; <V>[<event>]; bel(<set>, <event>); pl(<set>, <event>);
        q(<set>, <event>); sum({number} for @ in <events>); prod({number} for @ in <events>);
        min({number} for @ in <events>); max({number} for @ in <events>); sum(<sum>[@] for @ in JOIN);
        max(<max>[@] for @ in JOIN); sum(SAME[@] * {number} for @ in focal(SAME)); <number> if <truth> else <number>;
        sum(SAME[@] * OTHER[$] PAIRS if {truth}); sum(SAME[@] / {number} PAIRS);
        sum(a * b for a, b in [(SAME[@], {number}) for @ in focal(SAME)])""",
    "truth": """<frame> <= <frame>; <frame> <= <frame>; <frame> == <frame>; independent(<frame>, <frame>);
        independent(<frame>, <frame>, given=<frame>); independent(<frame>, <frame>, given=<frame>);
        independent(<frame>, <frame>, <frame>, given=<frame>); commute(<frame>, <frame>); <event> <= <event>;
        <event> == <event>; <event> != empty; <number> <= <number>; <number> < <number>; <number> == <number>;
        <number> >= 0; <number> > 0; <number> <= 1; 0 <= <number> <= <number>; positive(<V>); positive(<V>); <V> == <V>;
        <V> != <V>; not <truth>; <truth> and <truth>; <truth> or <truth>; implies(<truth>, <truth>);
        all({truth} for @ in <events>); any({truth} for @ in <events>); all([<truth>, <truth>]);
        any([<truth>, <truth>]); defined(normalize(<V>)); defined(<number> / <number>); <events> == <events>;
        all({truth} PAIRS); any({truth} PAIRS); all({event} PAIRS if {truth})""",
    "sum": f"""{POINTWISE}; {POTENTIALS}; contour(<set>); pignistic(<set>);
        potential(FRAME, [(@, {{number}}) for @ in FRAME])""",
    "max": f"{POINTWISE}; {POTENTIALS}; max_potential(FRAME, [(@, {{number}}) for @ in FRAME])",
    "set": f"""{POINTWISE}; set_potential(FRAME, [(transport({{event}}, FRAME), {{number}}) for @ in <events>]);
        set_potential(JOIN, [({{event}}, SAME[@]) for @ in focal(SAME)]);
        set_potential(FRAME, [(<event>, <number>)]); set_potential(JOIN, [({{event}}, SAME[@] * OTHER[$]) PAIRS]);
        set_potential(JOIN, [(@ & $ or {{event}}, SAME[@] * OTHER[$]) PAIRS]);
        set_potential(JOIN, [(@, SAME[@] * {{number}}) PAIRS if {{truth}}])""",
}
TYPES = {
    "sum": ["Potential", "Potential", "Distribution"],
    "max": ["MaxPotential"],
    "set": ["SetPotential", "Mass", "SignedMass"],
    "event": ["Element", "Subset"],
    "number": ["Weight"],
}
# The types in which a sign or a total that the others guarantee may fail.
WIDER_TYPES = TYPES | {
    "sum": ["SignedPotential", "SignedPotential", "Potential"],
    "set": ["UnnormalizedMass", "UnnormalizedMass", "Mass"],
    "number": ["Real"],
}
VALUATIONS = ("sum", "max", "set")
SHADOWING_DEFINITIONS = ["", "", "", "def normalize(v):\n    return v\n", "def commute(A, B):\n    return A <= B\n"]
GENERIC_VALUES = [Fraction(a, 7) for a in range(1, 30)]


class ConjectureGenerator:
    def __init__(self, seed, types):
        rng = self.rng = random.Random(seed)
        frames = "ABC"[: rng.choice([1, 2, 2, 3, 3])]
        sorts = [rng.choice(["sum", "sum", "max", "set", "set"])] * 3 + rng.choices(list(TYPES), k=2)
        sorts += ["number"] * (types is WIDER_TYPES)
        self.names = defaultdict(list, frame=list(frames))
        self.parameters = [f"{name}: {rng.choice(['Frame'] * 4 + ['Variable'])}" for name in frames]
        for name, sort in zip("uvwxy", rng.sample(sorts, rng.randint(1, 4)), strict=False):
            frame = " | ".join(rng.sample(frames, min(len(frames), rng.choice([1, 1, 2]))))
            self.parameters.append(f"{name}: {rng.choice(types[sort])}" + f"[{frame}]" * (sort != "number"))
            self.names[sort].append(name)
        self.valuations = [sort for sort in VALUATIONS if self.names[sort]] or ["sum"]
        # Each claim uses a random subset of the grammar, so that its terms are often equal.
        rule_fraction = rng.choice([0.2, 0.4, 1])
        self.rules = {
            sort: [rule.strip() for i, rule in enumerate(rules.split(";")) if i == 2 or rng.random() < rule_fraction]
            for sort, rules in GRAMMAR.items()
        }

    def generate_term(self, sort, depth, bound=()):
        """Return the text of a random term of `sort`, nested up to `depth`, that may use the `bound` events."""
        rng, names = self.rng, self.names[sort] + list(bound * 2 if sort == "event" else ())
        if depth <= 0 or (names and rng.random() < 0.3):
            return rng.choice(names) if names else self.generate_leaf(sort, bound)
        valuation = sort if sort in VALUATIONS else rng.choice(self.valuations)
        rule = rng.choice(self.rules[sort]).replace("<V>", f"<{valuation}>").replace("TYPE", TYPES[valuation][0])
        rule = rule.replace("PAIRS", PAIRS)
        new_names = {marker: f"{letter}{len(bound)}" for marker, letter in ("@S", "$T") if marker in rule}
        for placeholder, text in [
            *new_names.items(),
            ("JOIN", " | ".join(self.names["frame"])),
            ("FRAME", self.generate_term("frame", 0)),
            ("SAME", self.generate_term("set", 0)),
            ("OTHER", self.generate_term("set", 0)),
        ]:
            rule = rule.replace(placeholder, text)
        inner = {"<": bound, "{": (*bound, *new_names.values())}
        return "(" + re.sub(r"([<{])(\w+)[>}]", lambda m: self.generate_term(m[2], depth - 1, inner[m[1]]), rule) + ")"

    def generate_leaf(self, sort, bound):
        """Return the text of a random term of `sort` that uses no production of the grammar."""
        rng, frame = self.rng, self.generate_term("frame", 0)
        if sort == "number" and rng.random() < 0.7:
            valuation = rng.choice(self.valuations)
            v, event = self.generate_term(valuation, 0), self.generate_term("event", 0, bound)
            if valuation == "set":
                return f"{rng.choice(['bel', 'pl', 'q'])}({v}, {event})"
            return f"{'max' if bound else 'sum'}({v}[E] for E in elements({event}, domain({v})))"
        if sort == "sum" and self.names["set"]:
            return f"contour({self.generate_term('set', 0)})"
        if sort in VALUATIONS:
            return f"unit({TYPES[sort][0]}[{frame}])"
        focal = [f"focal({m})" for m in self.names["set"]]
        inclusions = [f"({S} <= {T})" for S, T in permutations(bound, 2)]
        v, other = self.generate_term(rng.choice(self.valuations), 0), self.generate_term("frame", 0)
        leaves = {
            "event": ["everything", "everything", "empty"],
            "events": [f"subsets({frame})", f"elements(everything, {frame})", *focal],
            "number": ["0", "1", "2", f"len({frame})"],
            "truth": [f"({frame} <= {other})", f"positive({v})", *inclusions],
        }
        return rng.choice(leaves[sort])

    def generate_assertion(self, instances):
        """Return a statement that is true on some of `instances` and false on none."""
        rng, seen = self.rng, {}
        sort = rng.choice(self.valuations * 2 + ["number", "number", "event", "truth", "truth"])
        for attempt in range(150):
            term = self.generate_term(sort, rng.choice([1, 2, 2, 3]))
            if attempt < 120 and not re.search(r"\b[t-y]\b", term):
                continue
            values = [evaluate_term(term, *instance) for instance in instances]
            values = tuple(None if isinstance(value, str) else (value,) for value in values)
            if sort == "truth" and (True,) in values and (False,) not in values and rng.random() < len(term) / 200:
                return term
            if sort != "truth" and len(set(values) - {None}) > 1:
                if seen.get(values, term) != term and rng.random() < len(term + seen[values]) / 300:
                    return f"{seen[values]} == {term}"
                seen[values] = term
        return self.generate_term("truth", 2)

    def generate_claim(self):
        """Return the text of a claim with random assumptions, assignments and assertions."""
        rng, head = self.rng, f"@claim\ndef conjecture({', '.join(self.parameters)}):\n"
        oracle, grid, lines = Oracle(head + "    pass"), rng.choice([GRID, GENERIC_VALUES]), []
        frames = [(n, configuration) for n in (1, 2, 3) for configuration in oracle.list_configurations(n)]
        instances = [
            (n, oracle.sample_values(n, configuration, rng, grid)) for n, configuration in rng.choices(frames, k=24)
        ]
        for action in rng.choice(["A", "A", "aA", "aA", "aaA", "lA", "laA", "AaA", "aAlA"]):
            if action == "A":
                lines.append(f"assert {self.generate_assertion(instances[: rng.choice([2, 3, 4])])}")
                continue
            sort = "truth" if action == "a" else rng.choice(self.valuations)
            for _ in range(20):
                term = self.generate_term(sort, rng.choice([1, 1, 2]))
                values = [evaluate_term(term, *instance) for instance in instances]
                kept = [(*i, v) for i, v in zip(instances, values, strict=True) if v and not isinstance(v, str)]
                if len(kept) > 1 and (action == "l" or len(kept) < len(instances)):
                    lines.append(f"assume({term})" if action == "a" else f"t = {term}")
                    instances = [
                        (n, assignment | {"t": v} if action == "l" else assignment) for n, assignment, v in kept
                    ]
                    self.names[sort] += ["t"] * (action == "l")
                    break
        return rng.choice(SHADOWING_DEFINITIONS) + head + "".join(f"    {line}\n" for line in lines)


def generate_conjecture(seed, types=TYPES):
    return ConjectureGenerator(seed, types).generate_claim()

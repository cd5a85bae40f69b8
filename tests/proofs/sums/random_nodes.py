"""Seeded random terms of the calculus of sums, each built twice: by the simplifying constructors, and literally."""

from fractions import Fraction
from random import Random
from typing import NamedTuple

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.terms import Node, bind_variables, make_node, make_variable
from tests.proofs.sums.interpreter import A, B, X, Y

FRAMES = [A, A, B, X, Y, X | Y, X | Y, 0]


class Pair(NamedTuple):
    simplified: Node
    literal: Node


def make_literal_term(guard=nf.TRUE, atom=None, exponent=1, coefficient=1):
    monomial = make_node("monomial", (guard, atom) if atom else (guard,), (exponent,) if atom else ())
    return make_node("polynomial", (monomial,), (coefficient,))


def wrap_literally(number, exponent=1):
    return make_literal_term(atom=make_node("group", (number,)), exponent=exponent)


class TermGenerator:
    """Terms over `frames`. A point in scope comes with the frame through which a term may depend on it."""

    def __init__(self, seed):
        self.random, self.next_index = Random(seed), 10
        self.frames = self.random.choice([[A], [A, A, B], [X, Y, X | Y], FRAMES])
        self.scope = [self.make_variable(op) for op in ("point", "point", "subset", "subset")]
        self.counted = set()

    def make_variable(self, op, frame=None):
        self.next_index += 1
        return make_variable(op, self.next_index, self.random.choice(self.frames) if frame is None else frame)

    def choose_point(self, frame):
        points = [v for v in self.scope if v.op == "point" and (v not in self.counted or not frame & ~v.frame)]
        return self.random.choice(points + points[-1:] * 2)

    def choose_subset(self):
        subsets = [variable for variable in self.scope if variable.op == "subset"]
        return self.random.choice(subsets + subsets[-1:] * 2)

    def generate_under(self, variables, generate, *, is_counted=False):
        self.scope += variables
        self.counted.update(variables if is_counted else ())
        result = generate()
        del self.scope[len(self.scope) - len(variables) :]
        return result

    def generate_event(self, depth):
        if depth <= 0 or self.random.random() < 0.5:
            return Pair(*[self.random.choice([self.choose_subset()] * 6 + [nf.EMPTY, nf.EVERYTHING])] * 2)
        point = self.make_variable("point")
        body = self.generate_under([point], lambda: self.generate_formula(depth - 1))
        return Pair(nf.make_event(point, body.simplified), bind_variables("event", (point,), body.literal))

    def generate_formula(self, depth):
        random = self.random
        choices = [
            "not",
            "and",
            "and",
            "or",
            "exists",
            "exists",
            "exists",
            "equal",
            "zero",
            "positive",
            "odd",
            "member",
        ]
        op = random.choice(choices if depth > 0 else ["member", "member", "agree", "not"])
        if op == "member":
            subset = self.choose_subset()
            return Pair(*[make_node("member", (subset, self.choose_point(subset.frame)))] * 2)
        if op == "agree":
            frame = random.choice(self.frames)
            return Pair(*[nf.make_agreement(frame, self.choose_point(frame), random.choice(self.scope[:2]))] * 2)
        if op == "not":
            part = self.generate_formula(depth - 1)
            return Pair(nf.make_not(part.simplified), make_node("not", (part.literal,)))
        if op in ("and", "or"):
            simplified, literal = zip(
                *[self.generate_formula(depth - 1) for _ in range(random.choice([2, 3]))], strict=True
            )
            if op == "and":
                return Pair(nf.make_and(*simplified), make_node("and", literal))
            return Pair(
                nf.make_or(*simplified),
                make_node("not", (make_node("and", tuple(make_node("not", (p,)) for p in literal)),)),
            )
        if op in ("exists", "odd"):
            variable = self.make_variable("subset" if op == "exists" and random.random() < 0.25 else "point")
            body = self.generate_under([variable], lambda: self.generate_guard(depth - 1), is_counted=op == "odd")
            make = nf.make_exists if op == "exists" else nf.make_odd
            return Pair(make(variable, body.simplified), bind_variables(op, (variable,), body.literal))
        if op == "equal":
            first, second = self.generate_event(depth - 1), self.generate_event(depth - 1)
            return Pair(
                nf.make_equal_events(first.simplified, second.simplified),
                make_node("equal", (first.literal, second.literal)),
            )
        number = self.generate_number(depth - 1)
        return Pair(
            (nf.make_zero if op == "zero" else nf.make_positive)(number.simplified), make_node(op, (number.literal,))
        )

    def generate_guard(self, depth):
        """A conjunction that often pins the latest variable to another value."""
        variable, parts = self.scope[-1], [self.generate_formula(depth - 1) for _ in range(self.random.choice([1, 2]))]
        if variable.op == "point":
            for _ in range(self.random.choice([0, 1, 1, 2])):
                frame = self.random.choice(self.frames) & (variable.frame if variable in self.counted else -1)
                others = [
                    v for v in self.scope[:-1] if v.op == "point" and (v not in self.counted or not frame & ~v.frame)
                ]
                parts.append(Pair(*[nf.make_agreement(frame, variable, self.random.choice(others))] * 2))
        elif self.random.random() < 0.4:
            event = self.generate_event(1)
            parts.append(
                Pair(nf.make_equal_events(variable, event.simplified), make_node("equal", (variable, event.literal)))
            )
        return Pair(
            nf.make_and(*[part.simplified for part in parts]), make_node("and", tuple(part.literal for part in parts))
        )

    def generate_entry(self):
        random = self.random
        is_set, is_normal, is_signed = random.random() < 0.6, random.random() < 0.5, random.random() < 0.3
        event = self.generate_event(random.choice([0, 0, 2]))
        frame = event.literal.frame if is_set and event.literal.op == "subset" else random.choice(self.frames)
        if not is_set:
            event = Pair(*[nf.make_block(frame, self.choose_point(frame))] * 2)
        parameter = make_node("parameter", (), (1, frame, is_set, is_normal, is_signed))
        return Pair(
            nf.make_entry(parameter, event.simplified),
            make_literal_term(atom=make_node("entry", (parameter, event.literal))),
        )

    def generate_number(self, depth):
        random = self.random
        choices = [
            "add",
            "add",
            "multiply",
            "multiply",
            "invert",
            "guard",
            "sum",
            "sum",
            "sum",
            "product",
            "maximum",
            "group",
            "self",
        ]
        op = random.choice(choices if depth > 0 else ["entry"] * 4 + ["constant"])
        if op == "entry":
            return self.generate_entry()
        if op == "constant":
            return Pair(*[nf.make_constant(random.choice([1, -1, 2, Fraction(1, 3)]))] * 2)
        if op in ("sum", "product", "maximum"):
            variables = [
                self.make_variable(random.choice(["point", "subset"])) for _ in range(random.choice([1, 1, 2]))
            ]
            guard, body = self.generate_under(
                variables, lambda: (self.generate_guard(1), self.generate_number(depth - 1)), is_counted=op != "maximum"
            )
            if op == "maximum":
                literal = bind_variables(op, tuple(variables), guard.literal, body.literal)
                return Pair(
                    nf.make_maximum(variables, guard.simplified, body.simplified), make_literal_term(atom=literal)
                )
            if op == "sum" and random.random() < 0.7:
                body = apply_guard(guard, body)
            literal = make_literal_term(atom=bind_variables(op, tuple(variables), body.literal))
            return Pair((nf.make_sum if op == "sum" else nf.make_product)(variables, body.simplified), literal)
        first = self.generate_number(depth - 1)
        if op == "guard":
            is_nonzero = Pair(
                nf.make_nonzero(first.simplified), make_node("not", (make_node("zero", (first.literal,)),))
            )
            return apply_guard(random.choice([self.generate_formula(depth - 1), is_nonzero]), first)
        inverse = Pair(nf.invert(first.simplified), wrap_literally(first.literal, -1))
        if op in ("invert", "group"):
            return inverse if op == "invert" else Pair(nf.make_group(first.simplified), first.literal)
        second = random.choice([first, inverse]) if op == "self" else self.generate_number(depth - 1)
        groups = make_node("group", (first.literal,)), make_node("group", (wrap_literally(second.literal),))
        if op == "add":
            factor = random.choice([1, -1])
            literal = make_node(
                "polynomial", tuple(make_node("monomial", (nf.TRUE, g), (1,)) for g in groups), (1, factor)
            )
            return Pair(nf.add(first.simplified, nf.scale(factor, second.simplified)), literal)
        literal = make_node("polynomial", (make_node("monomial", (nf.TRUE, *groups), (1, 1)),), (1,))
        return Pair(nf.multiply(first.simplified, second.simplified), literal)


def apply_guard(guard, number):
    simplified = nf.multiply(nf.make_indicator(guard.simplified), number.simplified)
    return Pair(simplified, make_literal_term(guard.literal, make_node("group", (number.literal,))))

"""The parameters of a claim, and the assumptions that their types imply."""

import ast
from dataclasses import replace

from exact.claims.frontend import sorts, syntax
from exact.claims.frontend.scopes import INDICES, AlgebraType
from exact.claims.frontend.sorts import INTEGER, make_term
from exact.claims.frontend.type_checker import Binding, Scope, TypeChecker
from exact.claims.operators import OPERATORS, Partiality
from exact.claims.terms import (
    EVENT,
    FRAME,
    INDEX,
    NUMBER,
    PARAMETER_KINDS,
    TRUTH,
    ClaimStep,
    Parameter,
    Sort,
    Term,
    make_indexed_sort,
)
from exact.claims.traversal import find_free_names, iter_subterms, map_subterms
from exact.errors import LimitError
from exact.messages import suggest_name

MAX_PARAMETERS = 100
MAX_FIXED_FRAME_SIZE = 64


class ParameterReader:
    """Reads the parameters of the claim `node` in order, and enters each in `scope`."""

    def __init__(self, checker: TypeChecker, scope: dict[str, Binding], node: ast.FunctionDef) -> None:
        self.checker, self.source, self.context, self.scope = checker, checker.source, checker.context, scope
        self.algebras = {name: binding for name, binding in scope.items() if isinstance(binding, AlgebraType)}
        self.parameters: dict[str, Parameter] = {}
        self.assumptions: list[ClaimStep] = []
        args = node.args
        if args.posonlyargs or args.vararg or args.kwonlyargs or args.kwarg or args.defaults:
            raise self.source.make_error(node, "a claim's parameters take no *, / or default; write each as name: Type")
        if len(args.args) > MAX_PARAMETERS:
            cause = f"the claim has more than the limit of {MAX_PARAMETERS} parameters; split it"
            raise LimitError(cause, self.source.get_location(node))
        for arg in args.args:  # so that no bound variable takes the name of a later parameter
            self.context.create_variable(arg.arg, FRAME)
        for arg in args.args:
            if arg.arg in self.parameters:
                raise self.source.make_error(arg, f"there are two parameters named {arg.arg}; rename one")
            if arg.annotation is None:
                raise self.source.make_error(arg, f"{arg.arg} has no type; write it as in {arg.arg}: Frame")
            self._read_parameter(arg.arg, arg.annotation)

    def _read_parameter(self, name: str, node: ast.expr) -> None:
        """Read the parameter `name` with the annotation `node`, and record the assumptions that its type implies."""
        scope, index = dict(self.scope), None
        if isinstance(node, ast.DictComp):
            index, node = self._read_index_variable(node, scope), node.value or node
        match node:
            case ast.Name(type_name):
                argument = None
            case ast.Subscript(ast.Name(type_name), argument):
                pass
            case _:
                raise self.source.make_error(node, "this is not a type; write one such as Frame or Potential[A]")
        algebra = self.algebras.get(type_name)
        if not algebra and type_name not in PARAMETER_KINDS:
            hint = (
                suggest_name(type_name, [*PARAMETER_KINDS, *self.algebras])
                or "; the types include Frame, Potential[A] and Mass[A]"
            )
            hint = "; name the algebras, as in @claim(over=[Potential, Mass])" if type_name == "Valuation" else hint
            raise self.source.make_error(node, f"{type_name} is not a type{hint}")
        parameter = Parameter(
            name, algebra.base if algebra else type_name, index_variable=index.value if index else None
        )
        sort = algebra.sort if algebra else parameter.kind.sort
        if algebra:
            parameter = replace(parameter, declared_semiring=self.context.get_declared_semiring(sort))
        if algebra or sort == EVENT:
            parameter = replace(parameter, frame=self._read_frame_argument(type_name, argument, node, scope))
        elif sort != FRAME:
            self._check_frameless_type(parameter, argument, node)
        self._register_parameter(parameter, make_indexed_sort(sort) if index else sort)
        value = make_term("name", make_indexed_sort(sort) if index else sort, value=name)
        value = make_term("at", sort, value, index) if index else value
        if sort == FRAME and argument:
            self._constrain_frame_size(name, value, argument, index)
        if algebra and (valid := algebra.operations.get("valid")):
            fact = sorts.convert_to_condition(valid(self.context, sorts.retag_term(value, "")))
            self._add_assumption(fact, f"{name} is a valuation of {algebra.name}", index)

    def _register_parameter(self, parameter: Parameter, sort: Sort) -> None:
        self.parameters[parameter.name] = parameter
        is_index_set = parameter.type in ("Indices", "Tree")
        self.scope[parameter.name] = INDICES if is_index_set else make_term("name", sort, value=parameter.name)

    def _add_assumption(self, fact: Term, text: str, index: Term | None = None) -> None:
        """Add the implicit assumption `fact`, displayed as `text`, quantified over all indices if `index` is given."""
        if index:
            facts = sorts.make_bag([fact])
            fact = make_term("all", TRUTH, make_term("for", facts.sort, INDICES, facts, value=index.value))
        self.assumptions.append(ClaimStep("assume", replace(fact, text=text), is_implicit=True))

    def _read_index_variable(self, node: ast.DictComp, scope: dict[str, Binding]) -> Term:
        """Enter the index variable of the family `node`, written `{i: Type for i in I}`, in `scope` and return it."""
        match node:
            case ast.DictComp(ast.Name(key), _, [ast.comprehension(ast.Name(name), ast.Name(indices), [])]):
                if key == name and scope.get(indices) is INDICES:
                    scope[name] = index = self.context.create_variable(name, INDEX)
                    return index
        raise self.source.make_error(
            node, "write an indexed family as {i: Frame for i in I}, after I: Indices or I: Tree"
        )

    def _check_frameless_type(self, parameter: Parameter, argument: ast.expr | None, node: ast.expr) -> None:
        """Check the brackets of `parameter`, whose type takes no frame: a number, Indices, Tree or Member."""
        if parameter.type == "Member":
            if not (isinstance(argument, ast.Name) and self.scope.get(argument.id) is INDICES):
                raise self.source.make_error(node, "write Member[I], after I: Indices or I: Tree")
        elif argument:
            raise self.source.make_error(argument, f"{parameter.type} takes no brackets; leave them out")
        elif parameter.kind.sort != NUMBER and any(binding is INDICES for binding in self.scope.values()):
            raise self.source.make_error(node, "a claim has at most one Indices or Tree; use one for all its families")
        if parameter.index_variable and parameter.kind.sort != NUMBER:
            raise self.source.make_error(node, f"there is no indexed family of {parameter.type}; declare each one")

    def _read_frame_argument(self, type_name: str, argument: ast.expr | None, node: ast.expr, scope: Scope) -> Term:
        """Return the frame `argument` of the type `type_name`.

        It may depend only on frames, and must be always defined.
        """
        if argument is None:
            raise self.source.make_error(node, f"{type_name} needs a frame; write {type_name}[A], after A: Frame")
        frame = map_subterms(
            self.checker.check_frame_argument(type_name, argument, scope), self._resolve_parameter_domain
        )
        used = [self.parameters[name] for name in find_free_names(frame) if name in self.parameters]
        is_total = all(OPERATORS[term.op].partiality is Partiality.TOTAL for term in iter_subterms(frame))
        if any(p.kind.sort not in (FRAME, INDEX) for p in used) or not is_total:
            raise self.source.make_error(
                argument, "the frame of a parameter may depend only on frames; use assume(...)"
            )
        return frame

    def _resolve_parameter_domain(self, term: Term) -> Term:
        """Return the frame in the type of the parameter p if `term` is `domain(p)`, and otherwise `term`."""
        if term.op == "domain" and term.args[0].op == "name" and term.args[0].value in self.parameters:
            return self.parameters[term.args[0].value].frame or term
        return term

    def _constrain_frame_size(self, name: str, frame: Term, argument: ast.expr, index: Term | None) -> None:
        """Assume the size that `argument` gives the parameter `name`, as in Frame[3] or Frame["a", "b"].

        Each named element becomes a parameter of its own.
        """
        labels = [
            syntax.get_string_literal(part)
            for part in (argument.elts if isinstance(argument, ast.Tuple) else [argument])
        ]
        size = syntax.get_integer_literal(argument)
        if size is None and None not in labels and len(set(labels)) == len(labels) and not index:
            size = len(labels)
        if not size:
            raise self.source.make_error(
                argument, 'give a size, as in Frame[3], or different names, as in Frame["a", "b"]'
            )
        if size > MAX_FIXED_FRAME_SIZE:
            raise LimitError(
                f"a frame's fixed size is past the limit of {MAX_FIXED_FRAME_SIZE}", self.source.get_location(argument)
            )
        self.parameters[name] = replace(self.parameters[name], size=size)
        count = make_term("count", INTEGER, sorts.make_elements(frame))
        self._add_assumption(
            make_term("equal", TRUTH, count, sorts.make_constant(size)), f"len({name}) == {size}", index
        )
        if None not in labels:
            elements = [make_term("name", EVENT, value=f"{name}[{label}]") for label in labels]
            for position, element in enumerate(elements):
                self._register_parameter(Parameter(element.value, "Element", frame, label=(name, position)), EVENT)
            covered = make_term(
                "equal", TRUTH, make_term("union_all", EVENT, sorts.make_bag(elements)), sorts.EVERYTHING
            )
            self._add_assumption(covered, f"the named elements of {name} differ")

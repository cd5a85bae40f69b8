"""The variables that underlie every frame. A world is a choice of one label for each variable."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from exact.errors import LimitError, SeparoidError
from exact.frames.limits import MAX_LABELS
from exact.messages import escape_unprintable, suggest_name

type Label = Hashable

HASH_MODULUS = 2**61 - 1


@dataclass(frozen=True)
class Variable:
    """A list of labels. The name is empty for `Frame(labels)`, which is related to no other variable.

    A variable made by a refining has a `parent`, and `origins` gives the parent's label that each label splits.
    Variables of one name are compatible when they are the same but for order, or one descends from the other.
    """

    name: str
    labels: tuple[Label, ...]
    parent: Variable | None = None
    origins: tuple[Label, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Variable, (self.name, self.labels, self.parent, self.origins)

    def __str__(self) -> str:
        return escape_unprintable(f"{self.name} = " * bool(self.name)) + format_labels(self.labels)

    @cached_property
    def index_by_label(self) -> dict[Label, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @cached_property
    def identity(self) -> Hashable:
        """A key that is equal for variables that differ only in the order of their labels."""
        if self.parent is None:
            return self.name, frozenset(self.labels)
        return self.parent.identity, frozenset(zip(self.labels, self.origins, strict=True))

    def is_refinement_of(self, other: Variable) -> bool:
        """Whether this variable equals `other`, up to the order of labels, or descends from it."""
        return self.identity == other.identity or (self.parent is not None and self.parent.is_refinement_of(other))

    def compute_projection(self, ancestor: Variable) -> list[int]:
        """Return, for each label, the index of the label of `ancestor` that it refines."""
        if self.parent is None or self.identity == ancestor.identity:
            return [ancestor.index_by_label[label] for label in self.labels]
        parent_projection = self.parent.compute_projection(ancestor)
        return [parent_projection[self.parent.index_by_label[origin]] for origin in self.origins]

    @cached_property
    def hash_weights(self) -> list[int]:
        """A pseudo-random probability for each label, modulo a prime. A refining splits the weight of a label.

        The weight of an event is therefore the same in every frame that contains it, and serves as its hash.
        """
        origins = self.origins or (None,) * len(self.labels)
        parent_weights: dict[Label, int] = {None: 1}
        if self.parent:
            parent_weights = dict(zip(self.parent.labels, self.parent.hash_weights, strict=True))
        raw_weights = [pow(hash((self.name, label)), 3, HASH_MODULUS) for label in self.labels]
        totals = Counter[Label]()
        for origin, weight in zip(origins, raw_weights, strict=True):
            totals[origin] += weight
        scales = {origin: parent_weights[origin] * pow(total, -1, HASH_MODULUS) for origin, total in totals.items()}
        return [weight * scales[origin] % HASH_MODULUS for origin, weight in zip(origins, raw_weights, strict=True)]

    @cached_property
    def fingerprint(self) -> int:
        return compute_fingerprint(self.hash_weights)


def compute_fingerprint(weights: Iterable[int]) -> int:
    """Return the sum of the squares of a frame's hash `weights`. That of a product is the product of its variables'."""
    return sum(weight * weight for weight in weights) % HASH_MODULUS


def merge_variables(groups: Iterable[Iterable[Variable]]) -> dict[str, Variable]:
    """Return the finest variable of each name in `groups`, in order of first occurrence.

    Raises SeparoidError if two of the variables have no common refinement.
    """
    finest: dict[str, Variable] = {}
    for group in groups:
        for variable in group:
            known = finest.setdefault(variable.name, variable)
            if known is not variable and not known.is_refinement_of(variable):
                if not variable.is_refinement_of(known):
                    raise _make_unrelated_error(known, variable)
                finest[variable.name] = variable
    if "" in finest and len(finest) > 1:
        raise _make_unrelated_error(finest[""], next(variable for variable in finest.values() if variable.name))
    return finest


def _make_unrelated_error(a: Variable, b: Variable) -> SeparoidError:
    return SeparoidError(
        f"the frames {a} and {b} have no common refinement. If they answer different questions, form a product, "
        'F = Frame.product(X=..., Y=...), and use F.on("X") and F.on("Y"). If one is finer, make it from the other '
        "by a refining, coarse.refine({...}), or make the other from it with fine.coarsen({...})"
    )


def validate_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Return a user's `labels` as a tuple, checked to be non-empty, hashable, distinct and within the limit."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise SeparoidError(f'{reprlib.repr(labels)} is not a list of labels; give one such as ["a", "b"]')
    result = tuple(islice(labels, MAX_LABELS + 1))
    if len(result) > MAX_LABELS:
        raise LimitError(f"there are more labels than the limit of {MAX_LABELS:,}; use a product of variables")
    if not result:
        raise SeparoidError("there are no labels; give at least one")
    try:
        distinct_count = len(set(result))
    except TypeError as error:
        raise SeparoidError(f"a label cannot be looked up ({error}); use strings, numbers or tuples") from None
    if distinct_count < len(result):
        raise SeparoidError(f"the label {Counter(result).most_common(1)[0][0]!r} is given twice; give each once")
    return tuple(sorted(result, key=repr)) if isinstance(labels, set | frozenset) else result


def format_label(label: Label) -> str:
    return "(" + ", ".join(map(format_label, label)) + ")" if isinstance(label, tuple) else str(label)


def format_labels(labels: Iterable[Label], max_count: int = 12) -> str:
    """Format the first `max_count` of `labels` as a set, for a message."""
    texts = [escape_unprintable(format_label(label)) for label in islice(labels, max_count + 1)]
    return "{" + ", ".join(texts[:max_count] + ["…"] * (len(texts) > max_count)) + "}"


def make_unknown_key_error(key: object, description: str, known_keys: Iterable[Label]) -> SeparoidError:
    """Return the error "`key` is not `description` {`known_keys`}", with a suggestion if one of them is similar."""
    candidates = list(islice(known_keys, 1000))
    same_text = next((label for label in candidates if str(label) == str(key)), None)
    hint = suggest_name(str(key), map(str, candidates)) if same_text is None else f"; did you mean {same_text!r}?"
    return SeparoidError(
        f"{reprlib.repr(key)} is not {description} {format_labels(candidates)}{escape_unprintable(hint)}"
    )

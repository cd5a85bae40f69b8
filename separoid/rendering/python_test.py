"""Renders the witness of a refuted or partial claim as a Python test that builds its values with the library."""

import keyword
import re
import textwrap
import unicodedata
from typing import Any

from exact.belief.potentials import SetPotential
from exact.claims.instance_json import encode_value
from exact.claims.terms import SEMIRING, SEMIRING_PARAMETER
from exact.frames.frame import Event, Frame
from exact.messages import escape_unprintable
from exact.numbers import exact_text
from exact.valuations.semirings import FiniteSemiringTable
from exact.valuations.table import TableValuation
from separoid.results import Result

MAX_INLINE_CHARACTERS = 100

_RESERVED_NAMES = {"worlds", "claim", "values", "evaluate", "Frame", "bottom", "range", "__debug__", *keyword.kwlist}


def render_python_test(result: Result) -> str:
    """Return the source of a test which asserts that the claim of `result` is false or undefined on its witness."""
    example, values = result.example, result.witness_values
    assert example is not None and values is not None
    writer = _ValueWriter(values)
    assignments = writer.write_assignments()
    case = f", case={str(example.case)!r}" if example.case else ""
    status, suffix = ("fails", "fails") if result.verdict == "refuted" else ("undefined", "is_undefined")
    lines = [
        *[f"from exact import {', '.join(sorted(writer.imports))}"] * bool(writer.imports),
        "from separoid import evaluate",
        "",
        *assignments,
        "claim = (",
        *(f"    {line!r}" for line in result.claim.text.splitlines(keepends=True)),
        ")",
        f"values = {{{', '.join(f'{name!r}: {variable}' for name, variable in writer.identifiers.items())}}}",
        f'assert evaluate(claim, values, claim={result.name!r}{case}) == "{status}"',
    ]
    return escape_unprintable(
        f"def test_{_to_identifier(result.name)}_{suffix}():\n" + textwrap.indent("\n".join(lines), "    ") + "\n"
    )


def _to_identifier(name: str) -> str:
    """Return `name` with an underscore for each run of characters that a Python identifier cannot contain."""
    characters = (char if f"_{char}".isidentifier() else " " for char in unicodedata.normalize("NFKC", name))
    return re.sub(" +", "_", "".join(characters)).rstrip("_") or "_"


class _ValueWriter:
    """Writes the Python expressions that build the library's `values`, and collects the names that they import."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self._frames = {name: value for name, value in values.items() if isinstance(value, Frame)}
        # The variables among the frames, by their names in the library. Without any, the worlds are numbered.
        self._variables = {frame.names[0]: name for name, frame in reversed(self._frames.items()) if _is_axis(frame)}
        self.imports = {"Frame"}
        self.identifiers: dict[str, str] = {}
        class_names = {type(value).__name__ for value in values.values()} | {"finite_semiring"}
        for name in values:
            identifier = _to_identifier(name)
            while identifier in {*_RESERVED_NAMES, *class_names, *self.identifiers.values()}:
                identifier += "_"
            self.identifiers[name] = identifier

    def write_assignments(self) -> list[str]:
        """Return the statements that assign each value: variables, then the worlds, other frames, and the rest."""
        lines = []
        for variable_name, name in sorted(self._variables.items(), key=lambda pair: list(self._frames).index(pair[1])):
            name_argument = f", name={variable_name!r}" if variable_name else ""
            lines.append(f"{self.identifiers[name]} = Frame({list(self._frames[name].labels)}{name_argument})")
        domains = [*self._frames.values(), *filter(None, map(_get_frame, self._values.values()))]
        if partition := next((frame for frame in domains if not frame.is_product), None):
            worlds = partition.worlds
            lines.append(
                f"worlds = {self._write_product(worlds) if self._variables else f'Frame(range({worlds.size}))'}"
            )
        for name, frame in self._frames.items():
            if name not in self._variables.values():
                lines.append(f"{self.identifiers[name]} = {self._write_new_frame(frame)}")
        others = {name: value for name, value in self._values.items() if name not in self._frames}
        return lines + [f"{self.identifiers[name]} = {self._write_value(value)}" for name, value in others.items()]

    def _write_product(self, frame: Frame) -> str:
        if not frame.names:
            self.imports.add("bottom")
        return " | ".join(self.identifiers[self._variables[name]] for name in frame.names) or "bottom"

    def _write_new_frame(self, frame: Frame) -> str:
        if frame.is_product:
            return self._write_product(frame)
        blocks = frame.group_by_element(frame.worlds.labels)
        return f"worlds.coarsen({dict(zip(frame.labels, blocks, strict=True)) if frame.block_labels else blocks})"

    def _write_frame(self, frame: Frame) -> str:
        """Return the variable that holds `frame` with the same labels, or else an expression for it."""
        expression = self._write_new_frame(frame)
        names = (name for name, other in self._frames.items() if self._write_new_frame(other) == expression)
        return expression if frame.is_product else next(map(self.identifiers.get, names), None) or expression

    def _write_value(self, value: Any) -> str:
        if isinstance(value, type) and issubclass(value, FiniteSemiringTable):
            self.imports.add("finite_semiring")
            tables = encode_value(value.tables, SEMIRING)
            return f"finite_semiring(plus={tables['plus']}, times={tables['times']})"
        if isinstance(value, Event):
            if not _has_labels(value.frame):
                return _write_key(value.frame, value.mask)
            frame = self._write_frame(value.frame)
            return f"{f'({frame})' if ' | ' in frame else frame}[{list(value.frame.get_labels(value.mask))}]"
        if isinstance(value, SetPotential):
            pairs = [(_write_key(value.domain, mask), number) for mask, number in value.masks().items()]
        elif isinstance(value, TableValuation):
            pairs = [
                (repr(label) if _has_labels(value.domain) else _write_key(value.domain, 1 << index), number)
                for index, (label, number) in enumerate(value.items())
                if number
            ]
        else:
            return repr(exact_text(value))
        if isinstance(value, FiniteSemiringTable):
            class_name = self.identifiers[SEMIRING_PARAMETER]
        else:
            self.imports.add(class_name := type(value).__name__)
        entries = [f"{key}: {exact_text(number)!r}" for key, number in pairs]
        body = ", ".join(entries)
        if len(body) > MAX_INLINE_CHARACTERS:
            body = "".join(f"\n    {entry}," for entry in entries) + "\n"
        return f"{class_name}({self._write_frame(value.domain)}, {{{body}}})"


def _get_frame(value: Any) -> Frame | None:
    return value.frame if isinstance(value, Event) else getattr(value, "domain", None)


def _is_axis(frame: Frame) -> bool:
    return frame.is_product and len(frame.names) == 1


def _has_labels(frame: Frame) -> bool:
    return frame.is_product or frame.block_labels is not None


def _write_key(frame: Frame, mask: int) -> str:
    """Return the expression for the subset `mask` of `frame`: a tuple of its labels, or an event of the worlds."""
    labels: tuple[Any, ...] = frame.get_labels(mask)
    if _has_labels(frame) and frame.names:
        return repr(labels)
    if not frame.names:
        return "bottom[[()]]" if mask else "()"
    return f"worlds[{sorted(world for block in labels for world in block)}]"

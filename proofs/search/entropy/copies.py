"""The copies that a claim names in its docstring, and the rows that a copy contributes."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from exact.errors import ClaimError
from proofs.kernel.entropy.checker import Branch
from proofs.kernel.entropy.products import join_frames
from proofs.search.entropy.linear_programs import RowName, find_blocks, iterate_sets, list_unions

_COPY = re.compile(r"(?<!\S)([\w,]+)=([\w,()]+):([\w,]*)")


def read_copies(docstring: str, frame_names: Sequence[str]) -> tuple[list[list[int]], list[str]]:
    """Return the operands of a `copy` step for each `new=sources:over` in `docstring`, and the names of all variables.

    This is the notation of Dougherty, Freiling and Zeger: `rs=Z(Ur):XY` makes r a copy of Z and s a copy of the pair
    U, r, jointly over X and Y. Commas may separate the names.
    """
    names, copies = list(frame_names), []
    for match in _COPY.finditer(docstring):
        new_text, sources_text, over_text = match.groups()
        sources = []
        for group, bare in re.findall(r"\(([^()]*)\)|([^()]+)", sources_text):
            variables = _read_variables(group or bare, names, match[0])
            sources += [join_frames(variables)] if group else variables
        new_names = new_text.split(",") if "," in new_text or len(sources) == 1 else list(new_text)
        if len(new_names) != len(sources) or len({*names, *new_names}) != len(names) + len(new_names):
            raise ClaimError(f"the copy {match[0]} needs one new name for each source, as in rs=Z(XU):XY")
        copies.append([join_frames(_read_variables(over_text, names, match[0])), *sources])
        names += new_names
    return copies, names


def _read_variables(text: str, names: list[str], copy_text: str) -> list[int]:
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    found = re.findall(pattern, text)
    if "".join(found) != text.replace(",", ""):
        raise ClaimError(f"the copy {copy_text} names an unknown variable; choose from {', '.join(names)}")
    return [1 << names.index(name) for name in found]


def iterate_copy_rows(branch: Branch, blocks: Sequence[int] = ()) -> Iterator[RowName]:
    """Yield the independence and the symmetries of each copy of `branch`."""
    blocks = find_blocks([*blocks, *iterate_sets(branch)])
    for index, copy in enumerate(branch.copies):
        yield "copy_independence", [index]
        selections = range(1 << len(copy.sources))
        conditions = list_unions([block for block in blocks if block & copy.over])
        for originals, copies, given in product(selections, selections, conditions):
            if originals > copies:
                yield "copy_symmetry", [index, originals, copies, given]

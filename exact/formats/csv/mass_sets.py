"""The frame of tables of masses, and each of their sets as a bitmask."""

import re
from collections.abc import Collection, Sequence

from exact.formats.csv.cells import Cell, Members, normalize_text
from exact.formats.csv.elements import KnownNames, check_names, infer_elements, parse_column
from exact.frames.frame import Frame
from exact.frames.limits import check_size

_VARIABLES = re.compile(r"[^(){}]*+[({]([^(){}]*+)[)}]|([^(){},×]*+[,×][^(){}]*+)")


def _parse_sets(heading: Cell, cells: Sequence[Cell]) -> tuple[tuple[str, ...], list[Members]]:
    """The variables that `heading` names, as in (X,Y) or X × Y, if `cells` hold tuples; and the members of each."""
    match = _VARIABLES.fullmatch(heading.text)
    names = tuple(name.strip() for name in re.split("[,;×]", match[1] or match[2] or "")) if match else ()
    names = names if len(set(names) - {""}) == len(names) > 1 else ()
    sets = [cell.parse_members() for cell in cells] if names else parse_column(cells)
    if not any(isinstance(member, tuple) for members in sets for member in members or ()):
        return (), sets
    if not names:
        raise heading.make_error("sets of tuples need a heading such as (X,Y); for plain elements write {a, b}")
    for cell, members in zip(cells, sets, strict=True):
        if any(isinstance(member, str) or len(member) != len(names) for member in members or ()):
            raise cell.make_error(f"a member does not have one value for each of the variables {', '.join(names)}")
    return names, sets


def infer_frame(heading: Cell, cells: Sequence[Cell], focal_cells: Collection[Cell], notes: list[str]) -> Frame:
    """The frame of the elements that `cells` name. `focal_cells` are those to which a source gives mass."""
    variables, sets = _parse_sets(heading, cells)
    if variables:
        columns = ([[member[i] for member in members or ()] for members in sets] for i in range(len(variables)))
        pairs = zip(variables, columns, strict=True)
        return Frame.product({x: list(infer_elements(cells, values, f"--frame {x}=...", notes)) for x, values in pairs})
    if not (uses := infer_elements(cells, (map(str, members or ()) for members in sets), "--frame", notes)):
        raise heading.make_error("the table names no element; list the elements in a set, or in --frame")
    check_names(uses, "--frame")
    sizes = [len(members or ()) for cell, members in zip(cells, sets, strict=True) if cell.text.startswith("{")]
    has_whole_frame = None in sets
    is_braced = len(sizes) > 1 and 1 in sizes and 2 * len(sizes) > len(cells) - has_whole_frame
    for name, (cell, *_) in ((name, own) for name, own in uses.items() if all(cell.text == name for cell in own)):
        if is_braced or cell.is_total_label() or (has_whole_frame and not any(c in focal_cells for c in uses[name])):
            remedy = f"write {{{name}}}, {{}} or * (the whole frame), or list the elements in --frame"
            raise cell.make_error(f"{name!r} has no braces and is in no other set, so it may be no element; {remedy}")
    return Frame(list(uses))


def parse_masks(heading: Cell, cells: Sequence[Cell], frame: Frame) -> list[int]:
    """The set in each of `cells` as a bitmask of `frame`. `heading` names the variables if the members are tuples."""
    variables, sets = _parse_sets(heading, cells)
    if variables and tuple(frame.names) != variables:
        raise heading.make_error(f"the frame is not the product of {', '.join(variables)}, in that order")
    check_size(len(sets), f"the column of sets in {heading.file}", bits=frame.size, remedy="use fewer sets or elements")
    groups = [variable.labels for variable in frame.variables] if variables else [frame.labels]
    labels = [{normalize_text(str(label)): label for label in group} for group in groups]
    known = [KnownNames(group) for group in labels]

    def parse_mask(cell: Cell, members: Members) -> int:
        if members and not variables:
            return frame.get_mask([labels[0][name] for name in known[0].match_set(cell, list(map(str, members)))])
        tuples = [tuple(labels[i][known[i].get_name(x, cell)] for i, x in enumerate(each)) for each in members or ()]
        return frame.full_mask if members is None else frame.get_mask(tuples)

    return list(map(parse_mask, cells, sets, strict=True))

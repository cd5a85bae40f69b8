"""Labels and frames in JSON."""

import reprlib
from fractions import Fraction
from numbers import Integral
from typing import Any

from exact.errors import SeparoidError
from exact.frames.frame import Frame
from exact.frames.variables import Label, Variable, merge_variables
from exact.numbers import exact_text, to_rational


def encode_label(label: Label) -> Any:
    """Encode `label` as JSON data: a tuple becomes a list, and a fraction or a float a tagged string."""
    if isinstance(label, tuple):
        return [encode_label(part) for part in label]
    if isinstance(label, str | bool | None):
        return label
    if isinstance(label, Integral):
        return int(label)
    if isinstance(label, Fraction):
        return {"fraction": exact_text(label)}
    if isinstance(label, float):
        return {"float": repr(float(label))}
    raise SeparoidError(f"the label {label!r} has no JSON form; use strings, numbers and tuples of them")


def decode_label(data: Any) -> Label:
    """Decode the JSON `data` that `encode_label` wrote."""
    if isinstance(data, list):
        return tuple(map(decode_label, data))
    if isinstance(data, dict):
        return float(data["float"]) if "float" in data else to_rational(data["fraction"])
    label: Label = data
    return label


def decode_labels(data: Any) -> list[Label]:
    if not isinstance(data, list):
        raise SeparoidError(f"{reprlib.repr(data)} is not a list of labels; put it in square brackets")
    return list(map(decode_label, data))


def encode_frame(frame: Frame) -> dict[str, Any]:
    """Encode `frame` as its variables and, for a partition, its blocks and their labels."""
    data: dict[str, Any] = {"variables": [_encode_variable(variable) for variable in frame.variables]}
    if not frame.is_product:
        data["blocks"] = frame.group_by_element(encode_label(frame.worlds.labels))
    if frame.block_labels:
        data["labels"] = encode_label(frame.block_labels)
    return data


def decode_frame(data: Any) -> Frame:
    """Decode and validate the JSON `data` that `encode_frame` wrote."""
    parts = [_decode_variable(variable).variables for variable in data["variables"]]
    worlds = Frame.from_variables(tuple(merge_variables(parts).values()))
    if len(worlds.variables) < len(parts):
        raise SeparoidError("two variables of a frame have one name; name each once")
    if "blocks" not in data:
        return worlds
    blocks = list(map(decode_labels, data["blocks"]))
    if "labels" not in data:
        return worlds.coarsen(blocks)
    return worlds.coarsen(dict(zip(Frame(decode_labels(data["labels"])).labels, blocks, strict=True)))


def _encode_variable(variable: Variable) -> dict[str, Any]:
    """Encode `variable` as its name and labels, or as a refining of its parent."""
    if variable.parent is None:
        return {"name": variable.name, "labels": encode_label(variable.labels)}
    splits: list[list[Any]] = [[] for _ in variable.parent.labels]
    for label, origin in zip(variable.labels, variable.compute_projection(variable.parent), strict=True):
        splits[origin].append(encode_label(label))
    return {"refines": _encode_variable(variable.parent), "into": splits}


def _decode_variable(data: Any) -> Frame:
    """Decode the JSON `data` of a variable into the frame of that variable."""
    if "refines" not in data:
        return Frame(decode_labels(data["labels"]), name=data["name"])
    parent = _decode_variable(data["refines"])
    return parent.refine(dict(zip(parent.labels, map(decode_labels, data["into"]), strict=True)))

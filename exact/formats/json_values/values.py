"""Each kind of value as a JSON document with `"format": 1` and a `"type"`."""

import json
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from exact.belief.argumentation import Argument, Argumentation
from exact.belief.potentials import Mass, SetPotential, SignedMass, UnnormalizedMass, set_potential
from exact.errors import LimitError, SeparoidError, SourceLocation
from exact.formats.json_values.expressions import decode_number, encode_number
from exact.formats.json_values.frames import decode_frame, decode_label, decode_labels, encode_frame, encode_label
from exact.frames.family import Family
from exact.frames.frame import Event, Frame
from exact.frames.variables import make_unknown_key_error
from exact.local.model import Model
from exact.local.trees import MarkovTree
from exact.messages import describe_type
from exact.numbers import is_negative, is_symbolic, number
from exact.valuations.potentials import Distribution, MaxPotential, Possibility, Potential, SignedPotential
from exact.valuations.semirings import MinPossibility, Ranking
from exact.valuations.table import TableValuation
from exact.valuations.valuation import Valuation
lazy from exact.valuations.densities import Density

FORMAT_VERSION = 1
MAX_JSON_CHARACTERS = 2**28

_BUILTIN_CLASSES: list[type[Any]] = [Potential, Distribution, MaxPotential, Possibility, Ranking, MinPossibility]
_BUILTIN_CLASSES += [SignedPotential, SetPotential, Mass, SignedMass, UnnormalizedMass]


def to_json(value: object) -> str:
    """Encode `value`, a number, frame, event, family, Markov tree, model or valuation, exactly as JSON text."""
    return json.dumps({"format": FORMAT_VERSION, **_encode_value(value)})


def from_json(text: str, *, kinds: Iterable[type[TableValuation]] = ()) -> Any:
    """Decode the `text` that `to_json` wrote. `kinds` are the classes of the user's own semirings."""
    if not isinstance(text, str):
        raise SeparoidError(f"from_json takes text, not {describe_type(text)}; read the file first")
    if len(text) > MAX_JSON_CHARACTERS:
        raise LimitError(
            f"the JSON text is longer than the limit of {MAX_JSON_CHARACTERS:,} characters; split the value"
        )
    try:
        data = json.loads(text.removeprefix("\ufeff"), parse_float=number)
        if not isinstance(data, dict) or data.get("format") != FORMAT_VERSION:
            raise SeparoidError(f'this is not a value with "format": {FORMAT_VERSION}; write one with to_json')
        return _decode_value(data, {kind.__name__: kind for kind in (*_BUILTIN_CLASSES, *kinds)})
    except SeparoidError:
        raise
    except json.JSONDecodeError as error:
        raise SeparoidError(
            f"this is not JSON: {error.msg}", SourceLocation("<text>", error.lineno, error.colno)
        ) from None
    except KeyError as error:
        raise SeparoidError(f"the key {error} is missing; write the value again with to_json") from None
    except (ArithmeticError, AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise SeparoidError(f"the JSON does not have the layout of its type ({error}); write it with to_json") from None


def _encode_value(value: Any) -> dict[str, Any]:
    """Encode `value` as a JSON object with a "type" key."""
    if isinstance(value, Frame):
        return {"type": "Frame", "frame": encode_frame(value)}
    if isinstance(value, Event):
        return {"type": "Event", "frame": encode_frame(value.frame), "elements": encode_label(value.labels)}
    if isinstance(value, Family):
        return {"type": "Family", "frames": [encode_frame(frame) for frame in value]}
    if isinstance(value, MarkovTree):
        nodes = [[encode_label(node), encode_frame(frame)] for node, frame in value.items()]
        return {"type": "MarkovTree", "nodes": nodes, "edges": [encode_label(tuple(edge)) for edge in value.edges]}
    if isinstance(value, Model):
        return {"type": "Model", "frame": encode_frame(value.frame), "factors": list(map(_encode_value, value.factors))}
    if isinstance(value, Valuation):
        return {"type": type(value).__name__, "frame": encode_frame(value.domain), **_encode_valuation(value)}
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise SeparoidError(f"{describe_type(value)} has no JSON form; save each value by itself")
    return {"type": "Number", "value": encode_number(number(value))}


def _encode_valuation(v: Any) -> dict[str, Any]:
    """Encode the contents of the valuation `v`, without its type and frame."""
    if isinstance(v, Argumentation):
        rows = [
            [encode_label(a.parts), encode_number(a.weight), encode_label(v.domain.get_labels(a.implied_mask))]
            for a in v.assumptions
        ]
        return {"assumptions": rows}
    if v.algebra == "density":
        return {"expression": encode_number(v.expression)}
    if isinstance(v, SetPotential):
        values = list(v.masks().values())
        data = {"values": [[encode_label(subset), encode_number(value)] for subset, value in v.items()]}
    elif isinstance(v, TableValuation):
        values = v.values()
        data = {"values": list(map(encode_number, values))}
    else:
        raise SeparoidError(f"{describe_type(v)} has no JSON form")
    # A quotient or a negative multiple has values that its constructor would refuse.
    signed = any((isinstance(x, Fraction) or is_symbolic(x)) and is_negative(x) for x in values)
    return data | {"signed": True} if signed else data


def _decode_value(data: dict[str, Any], classes: dict[str, type[Any]]) -> Any:
    """Decode the JSON object `data` by its "type". `classes` maps names to table and set potential classes."""
    match data["type"]:
        case "Number":
            return number(decode_number(data["value"]))
        case "Frame":
            return decode_frame(data["frame"])
        case "Event":
            return decode_frame(data["frame"])[decode_labels(data["elements"])]
        case "Family":
            return Family(map(decode_frame, data["frames"]))
        case "MarkovTree":
            nodes = {decode_label(node): decode_frame(frame) for node, frame in data["nodes"]}
            return MarkovTree(nodes, [(a, b) for a, b in map(decode_labels, data["edges"])])
        case "Model":
            return Model(
                [_decode_value(factor, classes) for factor in data["factors"]], frame=decode_frame(data["frame"])
            )
        case "Argumentation":
            frame = decode_frame(data["frame"])
            rows = [(tuple(decode_labels(a)), decode_number(p), decode_labels(x)) for a, p, x in data["assumptions"]]
            return Argumentation.from_arguments(frame, (Argument.from_input(frame, *row) for row in rows))
        case "Density":
            return Density(decode_frame(data["frame"]), decode_number(data["expression"]))
        case name if name in classes:
            return _decode_valuation(
                classes[name], decode_frame(data["frame"]), data["values"], data.get("signed") is True
            )
    raise make_unknown_key_error(data["type"], "one of the types (pass your own as kinds=[...])", classes)


def _decode_valuation(valuation_class: type[Any], frame: Frame, values: Any, is_signed: bool) -> Any:
    """Build a `valuation_class` on `frame` from the JSON `values`. With `is_signed`, negative values are accepted."""
    if not isinstance(values, list):
        raise SeparoidError('"values" is not a list; write the value again with to_json')
    if issubclass(valuation_class, SetPotential):
        pairs = [(decode_labels(subset), decode_number(value)) for subset, value in values]
        return (
            set_potential(frame, pairs)
            if is_signed and valuation_class is SetPotential
            else valuation_class(frame, pairs)
        )
    numbers = list(map(decode_number, values))
    return (
        valuation_class.from_values(frame, numbers)
        if is_signed and len(numbers) == frame.size
        else valuation_class(frame, numbers)
    )

"""Instances as JSON. A frame is a list of blocks, an event a list of worlds, and a number a string."""

from typing import Any

from exact.claims.reference import partitions
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import EVENT, FRAME, GENERIC, NUMBER, SEMIRING, SET, VALUATIONS, Claim, Sort
from exact.errors import SeparoidError
from exact.finite_semirings import FiniteSemiring
from exact.numbers import exact_text, to_rational

MAX_WORLDS = 4096


def sort_events(events: Any) -> list[int]:
    """Return the bitmasks `events` in lexicographic order of their worlds, for display."""
    return sorted(events, key=partitions.list_worlds)


def encode_value(value: Any, sort: Sort) -> Any:
    """Encode `value`, a value of the reference evaluator of the given `sort`, as JSON data."""
    if sort == FRAME:
        return [partitions.list_worlds(block) for block in sort_events(value)]
    if sort == EVENT:
        return partitions.list_worlds(value)
    if sort == NUMBER:
        return exact_text(value)
    if sort == SEMIRING:
        return {"name": value.name, "plus": list(map(list, value.plus)), "times": list(map(list, value.times))}
    if sort in VALUATIONS:
        events = sort_events(event for event, a in value.values.items() if a or sort != SET)
        return [[partitions.list_worlds(event), exact_text(value.values[event])] for event in events]
    if sort.name == "tuple":
        return [encode_value(*part) for part in zip(value, sort.parts, strict=True)]
    return [encode_value(item, sort.parts[0]) for item in value] if sort.name == "bag" else value


def encode_instance(claim: Claim, instance: Instance) -> dict[str, Any]:
    """Encode `instance` as a JSON object with a value for each parameter of `claim`."""
    return {p.name: encode_value(instance.values[p.name], p.kind.sort) for p in claim.parameters}


def decode_instance(claim: Claim, witness: Any) -> Instance:
    """Decode the JSON object `witness` into an instance of `claim`. `replay_instance` checks the values' types."""
    names = [parameter.name for parameter in claim.parameters]
    if not isinstance(witness, dict) or set(witness) != set(names):
        raise SeparoidError(f"the witness must give a value to each of {', '.join(names)} and to nothing else")
    evaluator, values = Evaluator(claim), dict[str, Any]()
    world_count = 1
    for parameter in claim.parameters:
        data, sort = witness[parameter.name], parameter.kind.sort
        try:
            if sort == FRAME:
                values[parameter.name] = tuple(sorted(map(_decode_event, _require_list(data))))
                world_count = max(world_count, sum(values[parameter.name]).bit_length())
            elif sort == SEMIRING:
                values[parameter.name] = decode_semiring(data)
            elif sort in VALUATIONS:
                values[parameter.name] = {
                    _decode_event(event): decode_element(_decode_number(number), sort)
                    for event, number in map(_require_list, _require_list(data))
                }
                if len(values[parameter.name]) != len(data):
                    raise ValueError
            else:
                values[parameter.name] = _decode_event(data) if sort == EVENT else _decode_number(data)
        except ValueError:
            raise SeparoidError(f"the witness does not encode a {parameter.type} for {parameter.name}") from None
    for parameter in claim.parameters:
        if parameter.frame and parameter.kind.sort in VALUATIONS:
            frame, sort = evaluator.evaluate_term(parameter.frame, Instance(world_count, values)), parameter.kind.sort
            zeros = {} if sort == SET else dict.fromkeys(frame, 0)
            values[parameter.name] = Table(sort, frame, zeros | values[parameter.name])
    return Instance(world_count, values)


def decode_semiring(data: Any) -> FiniteSemiring:
    """Decode the JSON object `data` with the tables `plus` and `times`. Raises ValueError for anything else."""
    if not isinstance(data, dict):
        raise ValueError
    plus, times = (
        tuple(tuple(_require_list(row)) for row in _require_list(data.get(key))) for key in ("plus", "times")
    )
    if any(type(entry) is not int for row in plus + times for entry in row):
        raise ValueError
    return FiniteSemiring(plus, times)


def decode_element(number: Any, sort: Sort) -> Any:
    """Return the entry `number` of a valuation of `sort`. In a semiring, it is the index of an element."""
    return int(number) if sort == GENERIC and number.denominator == 1 else number


def _require_list(data: Any) -> list[Any]:
    if not isinstance(data, list):
        raise ValueError
    return data


def _decode_event(data: Any) -> int:
    """Decode `data`, a list of distinct worlds, into a bitmask. Raises ValueError for anything else."""
    if not all(type(world) is int and 0 <= world < MAX_WORLDS for world in _require_list(data)) or len(set(data)) < len(
        data
    ):
        raise ValueError
    return sum(1 << world for world in data)


def _decode_number(data: Any) -> Any:
    if not isinstance(data, str):
        raise ValueError
    return to_rational(data)

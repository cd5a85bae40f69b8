"""The state of a search as JSON. Every stored name is in the tables here, so no Python identifier is in the format."""

from dataclasses import fields
from typing import Any

from counterexamples.portfolio import SearchPass, plan_passes
from counterexamples.results import SearchStatistics
from counterexamples.search.state import SearchState, ShardState, SizeState
from exact.claims import instance_json
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim

# For each class, its stored tag and the stored key of each attribute. Tags and keys never change. A stored key that
# is not listed is ignored, and an attribute whose key is not stored takes its default.
RECORD_KEYS: dict[type, tuple[str, dict[str, str]]] = {
    SearchState: ("State", {"sizes": "sizes", "random_task_count": "guesses", "random_statistics": "guessed"}),
    SizeState: (
        "Size",
        {
            "shards": "shards",
            "pass_count": "is_sample_only",
            "pass_index": "pass",
            "earlier_statistics": "earlier",
            "is_closed": "closed",
            "is_tried": "tried",
            "is_decided": "decided",
            "first_pass_work": "work",
        },
    ),
    ShardState: (
        "Shard",
        {
            "start": "start",
            "next_index": "position",
            "decided_mask": "settled",
            "limit_message": "limit",
            "remaining_candidates": "patience",
            "statistics": "tally",
        },
    ),
    SearchStatistics: (
        "Tally",
        {
            "configuration_count": "configurations",
            "met_count": "met",
            "undefined_count": "undefined",
            "irrational_size": "irrational",
            "counterexample": "counterexample",
            "example": "example",
            "one_sided": "one_sided",
            "undefined_example": "undefined_example",
            "irrational_undefined_size": "irrational_undefined",
            "nontrivial_frames": "nontrivial_frames",
        },
    ),
}
METHOD_KEYS = {"sample": "sample", "refute": "hunt", "decide": "decide"}  # the stored name of each `SearchPass.method`

_RECORD_TYPES = {tag: record_type for record_type, (tag, _) in RECORD_KEYS.items()}


def encode_value(claim: Claim, value: Any) -> Any:
    """Return JSON data for `value`, a part of the state of a search of `claim`.

    A tuple is a list. Any other type that JSON lacks is an object whose only key is the tag of the type.
    """
    if isinstance(value, Instance):
        return {"Instance": instance_json.encode_instance(claim, value)}
    if type(value) in RECORD_KEYS:
        tag, keys = RECORD_KEYS[type(value)]
        data = {keys[field.name]: encode_value(claim, getattr(value, field.name)) for field in fields(value)}
        if isinstance(value, SizeState):  # a pass is stored by name, because a release may add or delete passes
            method, effort = plan_passes(claim)[value.pass_index]
            data["pass"] = [METHOD_KEYS[method], effort] if value.pass_index else None
            data["is_sample_only"] = value.pass_count == 1
        return {tag: data}
    if isinstance(value, tuple):
        return [encode_value(claim, item) for item in value]
    return {"hex": f"{value:x}"} if isinstance(value, int) and value >= 2**53 else value


def decode_value(claim: Claim, data: Any) -> Any:
    """Return the value that `encode_value` turned into `data`."""
    if isinstance(data, list):
        return tuple(decode_value(claim, item) for item in data)
    if not isinstance(data, dict):
        return data
    [(tag, content)] = data.items()
    if tag == "Instance":
        return instance_json.decode_instance(claim, content)
    if tag == "hex":
        return int(content, 16)
    record_type = _RECORD_TYPES[tag]
    if record_type is SizeState:
        current_passes = plan_passes(claim)
        content = content | {
            "pass": _find_pass_index(current_passes, *content["pass"]) if content["pass"] else 0,
            "is_sample_only": 1 if content["is_sample_only"] else len(current_passes),
        }
    keys = RECORD_KEYS[record_type][1]
    return record_type(**{name: decode_value(claim, content[key]) for name, key in keys.items() if key in content})


def _find_pass_index(current_passes: list[SearchPass], method_key: str, effort: int) -> int:
    """Return the index, above 0, of the stored pass or of the nearest one that is left.

    Any pass after the first can continue another: they differ only in how they try the undecided configurations.
    """

    def get_distance(index: int) -> tuple[int, bool]:
        return abs(current_passes[index].effort - effort), METHOD_KEYS[current_passes[index].method] != method_key

    return min(range(1, len(current_passes)), key=get_distance)

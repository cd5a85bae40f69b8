"""An instance together with its claim."""

from dataclasses import dataclass
from typing import Any

from exact.claims import instance_json
from exact.claims.reference.instances import Instance
from exact.claims.schemas import SchemaCase
from exact.claims.terms import Claim


@dataclass(frozen=True, repr=False)
class Witness:
    """An instance with the ordinary claim that it belongs to, which for a schema is one of its cases."""

    claim: Claim
    instance: Instance
    case: SchemaCase | None = None

    def __repr__(self) -> str:
        return f"Witness({self.claim.name!r}, {self.to_json()})"

    def to_json(self) -> dict[str, Any]:
        return instance_json.encode_instance(self.claim, self.instance)

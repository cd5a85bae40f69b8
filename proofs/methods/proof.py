"""The obligations of each proof method, and `verify_proof`, the only constructor of a `Proof`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from exact.claims import schemas
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim
from proofs.kernel import CertificateError, check_certificate
from proofs.kernel.checker import check_instance
from proofs.methods import aggregation, collecting, induction, inheritance
from proofs.methods.index_partitions import MethodNotApplicableError

_UNBOUNDED_METHODS = {
    "uniform": induction.derive_uniform_obligations,
    "merging": induction.derive_merging_obligations,
    "splitting": induction.derive_splitting_obligations,
    "collecting": collecting.derive_collecting_obligations,
    "aggregating": aggregation.derive_aggregating_obligations,
}

# These use only the laws of a semiring.
_SEMIRING_METHODS = ("direct", "uniform", "merging", "splitting", "collecting", "cases")
# A method with one of these prefixes is applied to the general form of a claim about a declared semiring.
_INHERITANCE_PREFIXES = {"semiring:": "commutative semiring", "idempotent:": "idempotent semiring"}


class Obligation(NamedTuple):
    """An ordinary claim that a proof depends on. If `witnessed`, an instance must meet its assumptions.

    If `claim` is the general form of a `particular` one, that is an instance of the particular one. If
    `requires_definedness`, a proof of `claim` where it is defined does not serve, even for a proof of that kind.
    """

    title: str
    claim: Claim
    witnessed: bool = True
    particular: Claim | None = None
    requires_definedness: bool = False

    @property
    def witnessed_claim(self) -> Claim:
        return self.particular or self.claim


def list_methods(claim: Claim) -> list[str]:
    """Return the names of the methods that may apply to `claim`, strongest first."""
    prefixes = [*_INHERITANCE_PREFIXES, ""] if inheritance.get_declared_semiring(claim) else [""]
    groups = [list(_UNBOUNDED_METHODS), ["cases"]] if claim.is_schema else [["direct"]]
    return [
        prefix + method
        for group in groups
        for prefix in prefixes
        for method in group
        if method in _SEMIRING_METHODS or not (prefix or claim.semiring_type)
    ]


def get_inherited_type(method: str) -> str | None:
    """Return the type of the semirings in which `method` proves a claim that is about one of them, if it does."""
    return next((name for prefix, name in _INHERITANCE_PREFIXES.items() if method.startswith(prefix)), None)


def derive_obligations(claim: Claim, method: str) -> Iterator[Obligation]:
    """Yield the obligations that prove `claim` by `method`. Raise `MethodNotApplicableError` if it does not apply."""
    if method not in list_methods(claim):
        raise MethodNotApplicableError
    if semiring_type := get_inherited_type(method):
        yield from _derive_inherited_obligations(claim, semiring_type, method.partition(":")[2])
        return
    if method == "direct":
        yield Obligation("", claim)
        return
    cases = (
        Obligation(str(case), ordinary)
        for case, ordinary in schemas.iter_instantiations(claim, schemas.get_max_size(claim))
    )
    if method == "cases":
        yield from cases
    else:
        steps = induction.collect_obligations(_UNBOUNDED_METHODS[method](claim))
        yield from (Obligation(title, step, witnessed=False) for title, step in steps)
        yield from islice(cases, 1)


def _derive_inherited_obligations(claim: Claim, semiring_type: str, method: str) -> Iterator[Obligation]:
    """Yield the obligations of the general form of `claim` under `method`, and then the laws of its semiring."""
    semiring = inheritance.get_declared_semiring(claim)
    assert semiring is not None
    laws = inheritance.list_laws(semiring, semiring_type)
    for obligation in derive_obligations(inheritance.generalize_claim(claim, semiring, semiring_type), method):
        particular = claim
        if claim.is_schema and obligation.witnessed:
            _, particular = schemas.find_case(claim, obligation.title)
        yield obligation._replace(particular=particular if obligation.witnessed else None)
    yield from (Obligation(title, law, witnessed=False, requires_definedness=True) for title, law in laws)


def get_proof_scope(claim: Claim, method: str) -> str | None:
    """Return the sizes of the schema `claim` that `method` covers, or None if it covers all."""
    return schemas.describe_scope(claim, schemas.get_max_size(claim)) if method.endswith("cases") else None


class ProofPart(NamedTuple):
    """An obligation with its certificate and, if it is witnessed, an instance that meets its assumptions."""

    obligation: Obligation
    certificate: Any
    instance: Instance | None


@dataclass(frozen=True, init=False)
class Proof:
    """`claim` holds under its own `where_defined`, for the sizes in `scope` or, if that is None, for all."""

    claim: Claim
    method: str
    parts: tuple[ProofPart, ...]
    scope: str | None

    def __init__(self, *_args: object, **_keywords: object) -> None:
        raise TypeError("a Proof cannot be constructed or changed; call verify_proof(claim, method, certificates)")


def verify_proof(claim: Claim, method: str, certificates: Sequence[tuple[Any, Instance | None]]) -> Proof:
    """Derive the obligations of `claim` under `method`, and have the kernel replay a certificate for each.

    `certificates` has one pair for each obligation, in order: the kernel's certificate and, if the obligation is
    witnessed, an instance that meets its assumptions. Raises `CertificateError` or `MethodNotApplicableError`.
    """
    required = list(derive_obligations(claim, method))
    if len(certificates) != len(required):
        raise CertificateError(f"{claim.name} needs {len(required)} certificates, and {len(certificates)} were given")
    if not any(obligation.witnessed for obligation in required):
        raise CertificateError("no instance meets the assumptions")
    parts = []
    for obligation, (certificate, instance) in zip(required, certificates, strict=True):
        if claim.semiring_type and obligation.claim.semiring_type != claim.semiring_type:
            raise CertificateError(f"the method {method} does not keep to the laws of a semiring")
        check_certificate(obligation.claim, certificate)
        if obligation.witnessed:
            if instance is None:
                raise CertificateError("the instance that meets the assumptions is missing")
            check_instance(obligation.witnessed_claim, instance)
        parts.append(ProofPart(obligation, certificate, instance if obligation.witnessed else None))
    proof = object.__new__(Proof)
    vars(proof).update(claim=claim, method=method, parts=tuple(parts), scope=get_proof_scope(claim, method))
    return proof

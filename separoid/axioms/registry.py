"""The registry of axiom systems, and their instantiation for an algebra or a rule."""

import os
from collections.abc import Mapping, Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable

from exact.claims.frontend.definitions import Definition
from exact.claims.frontend.files import ClaimFile, load_prelude
from exact.claims.frontend.scopes import AlgebraType
from exact.claims.frontend.type_checker import Binding
from exact.claims.reader import load_claim_file
from exact.claims.terms import Claim, Term
from exact.errors import ClaimError, SeparoidError
from exact.messages import suggest_name
from separoid.pipeline import check_claim

_PAPERS_DIRECTORY = files("proofs") / "papers"

RULE_SYSTEMS = {
    "rules": files("separoid") / "axioms" / "rules.claim",
    "unnormalized": files("separoid") / "axioms" / "unnormalized_rules.claim",
}
ENTROPY_SYSTEMS = {"entropies": files("separoid") / "axioms" / "entropies.claim"}
ALGEBRA_SYSTEMS = {
    "information-algebra": _PAPERS_DIRECTORY / "axioms" / "information_algebra.claim",
    "valuation-algebra": _PAPERS_DIRECTORY / "axioms" / "valuation_algebra.claim",
    "shenoy": _PAPERS_DIRECTORY / "jirousek_shenoy" / "axioms.claim",
}
_OPTIONAL_SYSTEM = "shenoy"  # it needs division and normalisation, which not every algebra has


def instantiate_axioms(names: Sequence[str], file: str | os.PathLike[str] | None, system: str | None) -> list[Claim]:
    """Return the claims of `system`, or of the default systems, for each algebra or rule in `names`.

    Each name is defined in `file` or is built in.
    """
    user_file = load_claim_file(file) if file else None
    scope = user_file.scope if user_file else load_prelude()
    subjects: dict[str, Binding] = {}
    for name in names:
        if name not in scope or isinstance(scope[name], Term):
            hint = suggest_name(name, scope) or "; name one that is built in, or give the file that defines it"
            raise SeparoidError(f"{name} is not an algebra, a rule or an entropy{hint}")
        subjects[name] = scope[name]
    systems, *others = map(_select_systems, subjects.values())
    if any(other is not systems for other in others):
        raise SeparoidError("algebras, rules and entropies have different axioms; give only one kind at a time")
    if system and system not in systems:
        raise SeparoidError(f"{system} is not a system for {names[0]}; choose from {', '.join(systems)}")
    claims = []
    for path in [systems[system]] if system else [path for name, path in systems.items() if name != _OPTIONAL_SYSTEM]:
        axioms = ClaimFile(path.read_text(encoding="utf-8"), path.name)
        try:
            system_claims = axioms.build_claims(
                {"Valuation" if systems is ALGEBRA_SYSTEMS else "rule": subjects}, user_file
            )
        except ClaimError as error:
            if user_file and error.location and error.location.file == user_file.source.file:
                raise
            usage = (
                "; a rule takes two masses and returns a set potential, and an entropy takes one and returns a number"
            )
            remedy = "" if systems is ALGEBRA_SYSTEMS else usage
            raise ClaimError(f"the axioms cannot be stated for {', '.join(names)}: {error.cause}{remedy}") from None
        claims += system_claims if system or _is_applicable(system_claims) else []
    return [claim for claim in claims if "[" in claim.name and claim.expect == "holds"]


def _is_applicable(claims: list[Claim]) -> bool:
    """Whether the system of `claims` is checked by default. If it has an example of its subjects, one must pass it."""
    probes = [claim for claim in claims if claim.is_example and "[" in claim.name]
    return not probes or any(check_claim(probe).holds for probe in probes)


def _select_systems(subject: Binding) -> Mapping[str, Traversable]:
    """Return the systems for `subject`. A definition with one required parameter is taken to be an entropy."""
    if isinstance(subject, AlgebraType):
        return ALGEBRA_SYSTEMS
    arguments = subject.node.args if isinstance(subject, Definition) else None
    is_unary = arguments and not arguments.vararg and len(arguments.args) - len(arguments.defaults) == 1
    return ENTROPY_SYSTEMS if is_unary else RULE_SYSTEMS

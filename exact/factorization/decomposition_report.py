"""A decomposition as JSON and as text."""

from typing import Any

from exact.belief.potentials import Mass
from exact.display.grids import render_text_table, wrap_text
from exact.factorization.certificates import NonFactorizationCertificate, NoSupports, NotAJoin
from exact.factorization.decomposition import Decomposition
from exact.frames.frame import Event
from exact.messages import escape_unprintable
from exact.numbers import exact_text

_HEADLINES = {True: "decomposable", False: "not decomposable", None: "unknown"}
_EVIDENCE = {
    "factors": " (the factors were rechecked)",
    "certificate": " (the certificate was rechecked)",
    "solver": " (z3 is trusted)",
    None: "",
}


def encode_decomposition(result: Decomposition) -> dict[str, Any]:
    """Encode `result` as JSON data. A set lists its elements, and an element its values in the order of `variables`."""
    return {
        "decomposable": result.decomposable,
        "evidence": result.evidence,
        "reason": result.reason,
        "factors": result.factors and [_encode_mass(factor) for factor in result.factors],
        "certificate": result.certificate and _encode_certificate(result.certificate),
    }


def render_decomposition(result: Decomposition, *, width: int | None = None) -> str:
    """Render `result` as text, with its factors or its certificate, wrapped to `width`."""
    paragraphs = [f"{_HEADLINES[result.decomposable]}{_EVIDENCE[result.evidence]}\n{escape_unprintable(result.reason)}"]
    for factor in result.factors or ():
        rows = [(factor.domain.format_subset(mask), value) for mask, value in factor.masks().items()]
        paragraphs.append(
            render_text_table([f"set of {_format_variables(factor.domain.names)}", "mass"], rows, width=width)
        )
    if certificate := result.certificate:
        paragraphs.append("\n  ".join([_describe_certificate(certificate), *map(str, certificate.sets)]))
    return wrap_text("\n\n".join(paragraphs), width)


def _describe_certificate(certificate: NonFactorizationCertificate) -> str:
    """Return the sentence that introduces the sets of `certificate`."""
    variables = _format_variables(certificate.sets[0].frame.names)
    if isinstance(certificate, NoSupports):
        case_count = sum(not case.splits for case in certificate.cases)
        prefix = f"In each of {case_count:,} cases" if case_count > 1 else "In any case"
        return f"{prefix}, no allowed pair of sets joins to one of these focal sets of {variables}:"
    if isinstance(certificate, NotAJoin):
        return f"The focal set of {variables}:"
    return f"F · F differs between the first two and the last two of these sets of {variables}:"


def _format_variables(names: tuple[str, ...]) -> str:
    return escape_unprintable(f"({', '.join(names)})")


def _encode_mass(mass: Mass) -> dict[str, Any]:
    values = [[_encode_event(Event(mass.domain, mask)), exact_text(value)] for mask, value in mass.masks().items()]
    return {"variables": mass.domain.names, "mass": values}


def _encode_certificate(certificate: NonFactorizationCertificate) -> dict[str, Any]:
    """Encode `certificate` as its kind and sets, with the case split if it has one."""
    document: dict[str, Any] = {
        "kind": certificate.kind,
        "variables": certificate.sets[0].frame.names,
        "sets": [_encode_event(event) for event in certificate.sets],
    }
    if isinstance(certificate, NoSupports):
        document["within"] = {"variables": certificate.within.frame.names, "set": _encode_event(certificate.within)}
        document["cases"] = [
            {"variables": case.event.frame.names, "split" if case.splits else "unwitnessed": _encode_event(case.event)}
            for case in certificate.cases
        ]
    return document


def _encode_event(event: Event) -> list[Any]:
    return [[label] if len(event.frame.names) == 1 else label for label in event.labels]

"""Reading a network, and evidence for it, from a file."""

import os
import re
import reprlib
import unicodedata
from collections.abc import Iterable

from exact.errors import SeparoidError, SourceLocation, UndefinedError
from exact.files import read_text
from exact.formats.bif import parse_bif
from exact.formats.network_tables import MAX_CHARACTERS
from exact.formats.uai import parse_uai, parse_uai_evidence
from exact.local.model import Model
from exact.messages import describe_type
lazy from exact.formats.json_values.values import from_json

_UAI_PATTERN = re.compile(r"^[ \t]*(BAYES|MARKOV)(?=\s*$|\s+[0-9#/])", re.M | re.I)
_BIF_PATTERN = re.compile(r"\btype\s+discrete\b", re.I)


def read_model(path: str | os.PathLike[str], *, rescale: bool = False) -> Model:
    """Read the network in the BIF, UAI or JSON file at `path`, which may be gzipped. Numbers are read exactly.

    A row of probabilities that totals within 1e-4 of 1 is rescaled exactly, and the model's `notes` say so. `rescale`
    allows any positive total.
    """
    text, file = _read_normalized_text(path), os.fspath(path)
    suffix = os.path.splitext(file.lower().removesuffix(".gz"))[1]
    if text.lstrip().startswith("<"):
        raise SeparoidError(
            "this is XML, which is not read; save the network as plain BIF or as UAI", SourceLocation(file)
        )
    if suffix == ".json":
        return _parse_json(text, SourceLocation(file))
    if suffix == ".bif" or (suffix != ".uai" and _BIF_PATTERN.search(text)):
        return parse_bif(text, file, rescale=rescale)
    if suffix == ".uai" or _UAI_PATTERN.search(text):
        return parse_uai(text, file, rescale=rescale)
    raise SeparoidError(
        "this is neither a BIF nor a UAI file; save the network in one of those formats", SourceLocation(file)
    )


def _parse_json(text: str, location: SourceLocation) -> Model:
    """Decode `text` as a saved model, and report errors in the file of `location`."""
    try:
        model = from_json(text)
    except SeparoidError as error:
        raise type(error)(error.cause, (error.location or location)._replace(file=location.file)) from None
    if not isinstance(model, Model):
        raise SeparoidError(f"this is {describe_type(model)}, not a model; write one with to_json(model)", location)
    return model


def read_evidence(path: str | os.PathLike[str]) -> dict[str, str]:
    """Read the evidence in the file at `path`: UAI's numbers, or one `variable=state` on each line."""
    text, file = _read_normalized_text(path), os.fspath(path)
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith(("#", "//"))]
    if all(re.match(r"[0-9]+(\s+[0-9#/]|$)|[cC](\s+[^\s=]|$)", line) for _, line in lines):
        return merge_observations(parse_uai_evidence(text, file))
    return merge_observations(split_observation(line, SourceLocation(file, number)) for number, line in lines)


def split_observation(text: str, location: SourceLocation | None = None) -> tuple[str, str]:
    """Split `text`, of the form `variable=state`, at its first =. Errors are reported at `location`."""
    name, _, state = (part.strip() for part in text.partition("="))
    if not (name and state):
        raise SeparoidError(
            f"{reprlib.repr(text)} is not an observation; write variable=state, as in smoke=yes", location
        )
    return name, state


def merge_observations(observations: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the (variable, state) `observations` as a mapping. Raises UndefinedError if two contradict each other."""
    evidence: dict[str, str] = {}
    for name, state in observations:
        if evidence.setdefault(name, state) != state:
            raise UndefinedError(f"the evidence is impossible: {name} is both {evidence[name]} and {state}; keep one")
    return evidence


def _read_normalized_text(path: str | os.PathLike[str]) -> str:
    return unicodedata.normalize("NFC", read_text(path, limit=MAX_CHARACTERS))

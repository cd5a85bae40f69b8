"""The entry points for reading claim files. A file is parsed and type-checked, and never executed."""

import os
from collections.abc import Collection
from pathlib import Path

from exact.claims.frontend.files import ClaimFile
from exact.claims.frontend.imports import ImportChain
from exact.claims.frontend.pruning import mentions_definition
from exact.claims.frontend.syntax import MAX_CHARACTERS
from exact.claims.terms import Claim
from exact.files import read_text


def read_claims(text: str, file: str = "<text>", *, names: Collection[str] | None = None) -> list[Claim]:
    """Return the claims in `text`, which cannot import from a file. Errors name `file` as its source.

    With `names`, only the `def`s of those names are returned, and errors in what they do not need are ignored.
    """
    if names is not None and not mentions_definition(text, names):
        return []
    return ClaimFile(text, file, claim_names=names).build_claims()


def load_claim_file(path: str | os.PathLike[str]) -> ClaimFile:
    return ClaimFile(read_text(path, limit=MAX_CHARACTERS), os.fspath(path), chain=ImportChain((Path(path),)))


def load_claims(path: str | os.PathLike[str], *, names: Collection[str] | None = None) -> list[Claim]:
    """Return the claims in the file at `path`, which may import from its directory. `names` is as in `read_claims`."""
    text = read_text(path, limit=MAX_CHARACTERS)
    if names is not None and not mentions_definition(text, names):
        return []
    return ClaimFile(text, os.fspath(path), claim_names=names, chain=ImportChain((Path(path),))).build_claims()

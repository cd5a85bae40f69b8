"""Selects the claims to check."""

import os
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from exact.claims.frontend.imports import CLAIM_SUFFIX
from exact.claims.reader import load_claims, read_claims
from exact.claims.terms import Claim
from exact.errors import SeparoidError, SourceLocation
from exact.messages import suggest_name


def load_selected_claims(paths: Sequence[str | os.PathLike[str]], names: Sequence[str] = ()) -> list[Claim]:
    """Return the claims that `names` select in `paths`, each a file or a directory."""
    files = [file for path in paths for file in _iter_claim_files(path)]
    return _select_claims(
        lambda def_names: [claim for file in files for claim in load_claims(file, names=def_names)],
        names,
        ", ".join(os.fspath(path) for path in paths),
    )


def read_selected_claims(text: str, names: Sequence[str] = ()) -> list[Claim]:
    """Return the claims that `names` select in `text`."""
    return _select_claims(lambda def_names: read_claims(text, names=def_names), names, "<text>")


def _iter_claim_files(path: str | os.PathLike[str]) -> Iterator[str | os.PathLike[str]]:
    """Yield `path`, or the claim files below it in order of name, outside hidden directories and environments."""

    def raise_error(error: OSError) -> None:
        raise SeparoidError(f"cannot read the directory: {error.strerror}", SourceLocation(error.filename))

    if not os.path.isdir(path):
        yield path
        return
    for directory, subdirectories, file_names in Path(path).walk(on_error=raise_error):
        subdirectories[:] = sorted(
            name for name in subdirectories if name[0] != "." and not (directory / name / "pyvenv.cfg").exists()
        )
        yield from (directory / name for name in sorted(file_names) if name.endswith(CLAIM_SUFFIX) and name[0] != ".")


def _select_claims(
    read: Callable[[Collection[str] | None], list[Claim]], names: Sequence[str], origin: str
) -> list[Claim]:
    """Return the claims that `names` select. `read` returns those of some `def`s, or for None all, of `origin`."""
    names = [unicodedata.normalize("NFKC", name) if name.isidentifier() else name for name in names]
    def_names = {name.partition("[")[0] for name in names}
    claims = read(def_names or None)
    if def_names - {claim.name.partition("[")[0] for claim in claims}:
        claims = read(None)  # for the message, which suggests a name
    if not claims:
        raise SeparoidError("there is no claim here; put @claim above a def that asserts", SourceLocation(origin))
    return select_by_name(claims, names)


def select_by_name(claims: list[Claim], names: Sequence[str]) -> list[Claim]:
    """Return the `claims` called `names`, or all. A name without brackets selects a claim in all its algebras."""

    def get_selecting_names(claim: Claim) -> set[str]:
        return {claim.name, claim.name.partition("[")[0]}

    valid_names = sorted(set[str]().union(*map(get_selecting_names, claims)))
    for name in names:
        if name not in valid_names:
            hint = suggest_name(name, valid_names) or f"; the claims are {', '.join(valid_names)}"
            raise SeparoidError(f"there is no claim named {name}{hint}")
    return [claim for claim in claims if not names or get_selecting_names(claim) & set(names)]


def require_single_claim(claims: list[Claim]) -> Claim:
    """Return the only item of `claims`, or raise `SeparoidError` if there are several."""
    if len(claims) > 1:
        raise SeparoidError(f"there are several claims; name one of {', '.join(claim.name for claim in claims)}")
    return claims[0]

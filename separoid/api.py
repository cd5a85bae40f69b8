"""The Python interface: `check`, `explain` and `evaluate`."""

import os
import textwrap
from collections.abc import Mapping
from typing import Any

from exact.claims import schemas
from exact.claims.reference.evaluator import FrameMismatchError, replay_instance
from exact.claims.terms import Claim
from separoid import selection
from separoid.explanation.variants import Explanation, explain_claim
from separoid.options import CheckOptions
from separoid.pipeline import check_claim
from separoid.results import Result
from separoid.witnesses.errors import build_claim_error
lazy from exact.conversion import build_instance


def _read_claims(text_or_path: str | os.PathLike[str], name: str | None) -> list[Claim]:
    """Return the claims of `text_or_path`, or the one called `name`.

    A string that has a line break or starts with `def` or `@` is the text of a claim file; anything else is the path of
    a file or of a directory.
    """
    names = [] if name is None else [name]
    if isinstance(text_or_path, str) and ("\n" in text_or_path or text_or_path.lstrip().startswith(("def ", "@"))):
        return selection.read_selected_claims(textwrap.dedent(text_or_path), names)
    return selection.load_selected_claims([text_or_path], names)


def check(
    text_or_path: str | os.PathLike[str],
    *,
    claim: str | None = None,
    time: float = 10,
    worlds: int | None = None,
    proof: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> list[Result]:
    """Check the claims of `text_or_path`, or the one named `claim`. The keywords are options of `separoid check`."""
    options = CheckOptions(
        time=time, worlds=worlds, proof=proof, workers=workers, scheduler=scheduler, checkpoint=checkpoint
    )
    claims = _read_claims(text_or_path, claim)
    options.validate_for_claims(claims)
    results = []
    for selected_claim in claims:
        results.append(check_claim(selected_claim, options))
        if results[-1].interrupted:
            raise KeyboardInterrupt
    return results


def explain(
    text_or_path: str | os.PathLike[str],
    *,
    claim: str | None = None,
    time: float = 3,
    worlds: int | None = None,
    workers: int | None = None,
) -> Explanation:
    """Find the necessary assumptions of a claim of `text_or_path`, or its repairs. Each variant gets `time` seconds."""
    explanation = explain_claim(
        selection.require_single_claim(_read_claims(text_or_path, claim)),
        CheckOptions(time=time, worlds=worlds, workers=workers),
    )
    if explanation.interrupted:
        raise KeyboardInterrupt
    return explanation


def evaluate(
    text_or_path: str | os.PathLike[str],
    values: Mapping[str, Any],
    *,
    claim: str | None = None,
    case: str | None = None,
) -> str:
    """Evaluate a claim of `text_or_path` on the library's `values`. For a schema, `case` selects the case.

    Return "holds", "fails", "unmet" or "undefined".
    """
    selected_claim = selection.require_single_claim(_read_claims(text_or_path, claim))
    if selected_claim.is_schema:
        _, selected_claim = schemas.find_case(selected_claim, case)
    try:
        return replay_instance(selected_claim, build_instance(selected_claim, values)).status
    except FrameMismatchError as mismatch:
        raise build_claim_error(selected_claim, mismatch) from None

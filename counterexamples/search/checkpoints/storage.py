"""Reading and writing the checkpoint of a search."""

import json
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Any

from counterexamples.search.checkpoints import fingerprints, migrations
from counterexamples.search.checkpoints.encoding import decode_value, encode_value
from counterexamples.search.state import SearchState
from exact.claims.terms import Claim
from exact.errors import SeparoidError, SourceLocation
from exact.files import compute_checksum, read_text, write_text

FORMAT = 2
MAX_CHARACTERS = 2**28
SAVE_INTERVAL_SECONDS = 1.0

_DAMAGED_MESSAGE = "the file is damaged, or is not a checkpoint"
_CHANGED_CLAIM_MESSAGE = "the checkpoint is of another claim with the same name, or the claim has been changed"
_NEWER_VERSION_MESSAGE = "the checkpoint was written by a newer version of separoid, which is needed to resume it"


class Checkpoint:
    """The file at `path`, for the search of `claim` with `seed`."""

    def __init__(self, path: str | Path, claim: Claim, seed: int) -> None:
        self._path, self._claim = Path(path), claim
        self._header: dict[str, Any] = {
            "format": FORMAT,
            "claim": claim.name,
            "text": claim.text,
            "options": {"worlds": claim.worlds, "samples": claim.samples, "where_defined": claim.where_defined},
            "seed": seed,
            "semantics": len(migrations.SEMANTIC_MIGRATIONS),
            "enumeration": migrations.ENUMERATION_REVISION,
        }
        self._next_save_time = 0.0
        self.write_error: str | None = None

    def load_state(self, find_undefined: migrations.UndefinedFinder = lambda: None) -> SearchState:
        """Return the stored state, less what it no longer establishes. The file is copied first if that loses a size.

        A missing file is created, so that a path that cannot be written is an error before any work.
        """
        if not self._path.exists():
            self.save_state(SearchState())
        text = read_text(self._path, limit=MAX_CHARACTERS)
        header, data = self._parse_document(text)
        is_verified = self._check_header(header)
        if header["format"] == 1:
            header |= {"semantics": 0, "enumeration": 1}
            data = migrations.upgrade_format_1_state(data, self._claim.samples is not None)
        try:
            stored: SearchState = decode_value(self._claim, data)
            state = stored if is_verified else migrations.restart_all_sizes(self._claim, stored)
        except SeparoidError:  # an instance does not fit the parameters
            raise self._build_error(_CHANGED_CLAIM_MESSAGE) from None
        for migrate in migrations.SEMANTIC_MIGRATIONS[header["semantics"] :]:
            state = migrate(self._claim, state, find_undefined)
        if header["enumeration"] != migrations.ENUMERATION_REVISION:
            state = migrations.restart_sizes(self._claim, state, lambda _, size: size.is_closed)
        if [size.shards for size in state.sizes] != [size.shards for size in stored.sizes]:
            copies = (Path(f"{self._path}.old{number or ''}") for number in count())
            write_text(next(copy for copy in copies if not copy.exists(follow_symlinks=False)), text)
        return state

    def save_state(self, state: SearchState) -> None:
        start, data = monotonic(), encode_value(self._claim, state)
        document = self._header | {"checksum": compute_checksum([self._header, data]), "state": data}
        write_text(self._path, json.dumps(document) + "\n")
        self._next_save_time = monotonic() + max(SAVE_INTERVAL_SECONDS, 20 * (monotonic() - start))

    def save_if_due(self, state: SearchState, *, is_final: bool = False) -> None:
        """Save `state` if it is time to, or `is_final`. A failure is kept in `write_error`, and retried."""
        if is_final or monotonic() > self._next_save_time:
            try:
                self.save_state(state)
                self.write_error = None
            except SeparoidError as error:
                self.write_error, self._next_save_time = str(error), monotonic() + SAVE_INTERVAL_SECONDS

    def _parse_document(self, text: str) -> tuple[dict[str, Any], Any]:
        """Return the header and the encoded state in `text`, if they match its checksum."""
        try:
            header = dict(json.loads(text))
            is_newer = header["format"] > FORMAT
            data, expected = header.pop("state", None), header.pop("checksum", None)
            is_intact = compute_checksum([header, data]) == expected
        except ValueError, LookupError, TypeError, RecursionError:
            raise self._build_error(_DAMAGED_MESSAGE) from None
        if is_newer or not is_intact:
            raise self._build_error(_NEWER_VERSION_MESSAGE if is_newer else _DAMAGED_MESSAGE)
        return header, data

    def _check_header(self, header: dict[str, Any]) -> bool:
        """Raise `SeparoidError` if `header` is of another search. Return False if that cannot be determined."""
        claim, expected = self._claim, self._header
        if header.get("claim") != claim.name:
            raise self._build_error(f"the checkpoint is of another claim: {header.get('claim')!r}, not {claim.name!r}")
        if header["seed"] != expected["seed"]:
            raise self._build_error(f"the checkpoint was made with the seed {header['seed']}, not {expected['seed']}")
        if header["format"] == 1:
            original = fingerprints.read_with_format_1_prelude(claim)
            is_same = bool(original and fingerprints.compute_format_1_fingerprint(original) == header["fingerprint"])
            if not is_same and not fingerprints.uses_semiring(claim):
                raise self._build_error(_CHANGED_CLAIM_MESSAGE)
            return is_same
        if header["semantics"] > expected["semantics"]:
            raise self._build_error(_NEWER_VERSION_MESSAGE)
        if header["options"] != expected["options"] or not fingerprints.is_same_source(header["text"], claim.text):
            raise self._build_error(_CHANGED_CLAIM_MESSAGE)
        return True

    def _build_error(self, cause: str) -> SeparoidError:
        return SeparoidError(
            f"{cause}; give another file, or delete this one to start afresh", SourceLocation(str(self._path))
        )

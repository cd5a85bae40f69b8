"""The check of a command's output files before its work starts: none may replace what it did not write."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from exact.errors import SeparoidError, SourceLocation
from exact.files import check_writable, is_stream

# The text that each kind of report starts with, in every release.
_SIGNATURES = {
    "--html": '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
    "--latex": "% Written by separoid. To use it as an appendix, copy the packages and the body.",
    "--markdown": "# Findings\n\n`separoid audit` checks published papers statement by statement.",
}


class Output(NamedTuple):
    """A file that `option` will write. `is_earlier_output` tells whether an existing file may be replaced."""

    option: str
    path: Path
    description: str
    is_earlier_output: Callable[[Path], bool]


def list_report_outputs(**paths: Path | None) -> list[Output]:
    """Return the outputs for the reports `html`, `latex` and `markdown` that have a path."""

    def create_output(option: str, path: Path) -> Output:
        def has_signature(existing: Path) -> bool:
            with existing.open(encoding="utf-8", errors="replace") as file:
                return file.read(1000).lstrip().startswith(_SIGNATURES[option])

        return Output(option, path, "an earlier report", has_signature)

    return [create_output(f"--{kind}", path) for kind, path in paths.items() if path]


def check_outputs(outputs: Iterable[Output], inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Raise `SeparoidError` unless each of `outputs` can be written without replacing anything but its predecessor."""
    owners: dict[object, str] = {_identify_file(Path(path)): "an input" for path in inputs}
    for option, path, description, is_earlier_output in outputs:
        check_writable(path)
        if is_stream(path):
            continue
        location, identity = SourceLocation(str(path)), _identify_file(path)
        if identity in owners:
            raise SeparoidError(f"{option} would overwrite {owners[identity]}; give it another path", location)
        owners[identity] = f"another output of this command, from {option}"
        try:
            is_replaceable = not path.exists() or not path.stat().st_size or is_earlier_output(path)
        except OSError:
            is_replaceable = False
        if not is_replaceable:
            cause = f"{option} would overwrite this file, which is not {description}"
            raise SeparoidError(f"{cause}; give another path, or delete the file first", location)


def _identify_file(path: Path) -> object:
    """Return a key that is equal for all names of the file at `path`, on a case-insensitive file system too."""
    return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else os.path.realpath(path).casefold()

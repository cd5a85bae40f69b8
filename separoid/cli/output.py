"""The output functions that all commands share."""

import json
import shutil
import sys
from typing import Annotated, Any

import typer
lazy from rich.console import Console

from exact.errors import InternalError, SeparoidError
from exact.messages import escape_unprintable

JSON_FORMAT = 1

JsonOption = Annotated[bool, typer.Option("--json", help="Print exact results as JSON.")]


def create_console(*, stderr: bool = False) -> Console:
    """Return a console that does not interpret markup, so that users' text is printed literally."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def get_terminal_width() -> int | None:
    """Return the number of columns of the terminal, or None if standard output is not one."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps({"format": JSON_FORMAT, **document}))


def print_error(error: SeparoidError | InternalError) -> None:
    print(f"{'internal ' * isinstance(error, InternalError)}error: {escape_unprintable(str(error))}", file=sys.stderr)


def get_exit_status(error: SeparoidError | InternalError) -> int:
    return 3 if isinstance(error, InternalError) else 2


def print_note(note: str) -> None:
    print(f"note: {escape_unprintable(note)}", file=sys.stderr)

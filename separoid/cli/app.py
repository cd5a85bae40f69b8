"""The `separoid` command."""

import io
import sys
from importlib import import_module

import typer

from exact.errors import InternalError, SeparoidError
from separoid.cli.output import get_exit_status, print_error

COMMANDS = ("audit", "check", "verify", "explain", "axioms", "combine", "infer", "decompose", "independence")

app = typer.Typer(
    help="Exact counterexamples and proofs for belief functions, valuation algebras and conditional independence.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110, "help_option_names": ["-h", "--help"]},
)
for name in COMMANDS:
    app.command(name)(import_module(f"separoid.cli.{name}").run_command)


def main() -> None:
    """Run the command line. An error becomes a message and an exit status."""
    sys.set_int_max_str_digits(0)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (SeparoidError, InternalError) as error:
        print_error(error)
        sys.exit(get_exit_status(error))

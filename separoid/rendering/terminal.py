"""Renders a result for a terminal, in colour."""

from rich.text import Text

from separoid.results import Result

VERDICT_STYLES = {
    "refuted": "red",
    "partial": "magenta",
    "proved": "green",
    "bounded": "green",
    "tested": "cyan",
    "vacuous": "yellow",
    "unknown": "yellow",
    "reproduced": "green",
    "differs": "red",
}


def render_result(result: Result) -> Text:
    """Return `str(result)` with the verdict in its colour and the claim's name in bold."""
    verdict, name, description = result.format_report()
    return Text.assemble((verdict, VERDICT_STYLES[result.verdict]), (name, "bold"), description)

"""Renders one HTML page that needs no network and no script."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from exact.messages import escape_unprintable
from exact.svg import render_partitions_svg, render_tree_svg
from separoid.audit.entries import PaperAudit
from separoid.rendering.counterexample_view import CounterexampleView
from separoid.rendering.template_context import create_environment, wrap_results_as_audit
from separoid.rendering.typesetting import render_html
from separoid.results import Result

MAX_DRAWN_WORLDS = 32

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉", "[]")


def render_audit_html(audit: Sequence[PaperAudit]) -> str:
    return _render_page(audit, is_audit=True)


def render_results_html(results: Sequence[Result]) -> str:
    return _render_page(wrap_results_as_audit(results), is_audit=False)


def _render_page(audit: Sequence[PaperAudit], *, is_audit: bool) -> str:
    """Render `audit` as HTML. `is_audit` distinguishes the papers' audit from a user's results."""
    templates = create_environment(
        autoescape=True, finalize=lambda value: escape_unprintable(value) if type(value) is str else value
    )
    templates.filters.update(math=render_html, drawings=_render_drawings)
    entries = [entry for paper_audit in audit for entry in paper_audit.entries]
    anchors = {id(entry): f"entry-{number}" for number, entry in enumerate(entries, 1)}
    templates.filters["anchor"] = lambda entry: anchors[id(entry)]
    return templates.get_template("page.html").render(audit=audit, entries=entries, is_audit=is_audit)


def _render_drawings(view: CounterexampleView) -> list[Markup]:
    """Return SVG drawings of the frames and the tree of `view`. The drawing functions escape their text."""
    drawings = []
    if view.frames and len(view.worlds) <= MAX_DRAWN_WORLDS:
        drawings.append(
            render_partitions_svg(
                view.worlds, {_subscript_indices(name): blocks for name, blocks in view.frames.items()}
            )
        )
    if view.edges:
        drawings.append(
            render_tree_svg({node: _subscript_indices(text) for node, text in view.nodes.items()}, view.edges)
        )
    return [Markup(drawing) for drawing in drawings]


def _subscript_indices(name: str) -> str:
    """Return `name` with its numeric indices as Unicode subscripts."""
    return re.sub(r"(?<=\D)(\[\d+\]|\d+\b)", lambda index: index[0].translate(_SUBSCRIPTS), name)

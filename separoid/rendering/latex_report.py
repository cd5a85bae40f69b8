"""Renders a LaTeX document. Each counterexample lies between two comments, and needs only amsmath and amssymb."""

from collections.abc import Sequence

from separoid.audit.entries import PaperAudit
from separoid.rendering.template_context import create_environment, wrap_results_as_audit
from separoid.rendering.typesetting import render_latex, render_latex_text
from separoid.results import Result

_FALLBACK_MARKER = "% characters"


class _LatexMarkup(str):
    """Text that is already LaTeX. Every other value that a template prints is escaped."""


def render_audit_latex(audit: Sequence[PaperAudit]) -> str:
    return _render_document(audit, is_audit=True)


def render_results_latex(results: Sequence[Result]) -> str:
    return _render_document(wrap_results_as_audit(results), is_audit=False)


def _render_document(audit: Sequence[PaperAudit], *, is_audit: bool) -> str:
    """Render `audit` as LaTeX. `is_audit` distinguishes the papers' audit from a user's results."""
    templates = create_environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        finalize=lambda value: value if isinstance(value, _LatexMarkup) else render_latex_text(str(value)),
    )
    templates.filters.update(
        math=lambda math: _LatexMarkup(render_latex(math)),
        latex=_LatexMarkup,
        comment=lambda name: _LatexMarkup(ascii(name)[1:-1]),
    )
    document = templates.get_template("appendix.tex").render(audit=audit, is_audit=is_audit)
    return document.replace(
        _FALLBACK_MARKER, "\n".join(map(_declare_fallback_glyph, sorted(c for c in set(document) if c > "\x7f"))), 1
    )


def _declare_fallback_glyph(character: str) -> str:
    """Return LaTeX that prints the code point of `character` if pdflatex has no glyph for it, instead of stopping."""
    code = f"{ord(character):04X}"
    return rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else\DeclareUnicodeCharacter{{{code}}}{{(U+{code})}}\fi"

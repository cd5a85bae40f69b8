"""Renders the findings of the audit as a page of the manual."""

import re
from collections.abc import Sequence

from separoid.audit.entries import PaperAudit
from separoid.rendering.template_context import create_environment


def render_findings_markdown(audit: Sequence[PaperAudit]) -> str:
    templates = create_environment()
    templates.filters["text"] = lambda text: re.sub(r"([\\|*_<\[`~])", r"\\\1", text)
    return templates.get_template("findings.md").render(audit=audit)

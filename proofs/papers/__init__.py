"""The audited papers, as claim files and worked examples. Each sub-package has a module `paper` with its `PAPER`."""

from importlib import import_module

from exact.errors import SeparoidError
from exact.messages import suggest_name
from proofs.papers.catalogue import Paper

PAPER_NAMES = ("kohlas", "jirousek-shenoy", "srivastava-shenoy", "factorization")


def load_paper(name: str) -> Paper:
    """Import and return the paper called `name`. Raise `SeparoidError` if it is not in `PAPER_NAMES`."""
    if name not in PAPER_NAMES:
        hint = suggest_name(name, PAPER_NAMES)
        raise SeparoidError(f"there is no paper called {name!r}; the papers are {', '.join(PAPER_NAMES)}{hint}")
    paper: Paper = import_module(f"{__name__}.{name.replace('-', '_')}.paper").PAPER
    return paper

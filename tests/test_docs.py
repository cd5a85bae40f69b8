"""Every example in the README and the manual runs, and prints what the page shows."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from separoid import check

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def extract_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def parametrize_pages(language, marker=""):
    """Parametrize a test over the pages that have a code block in `language` which contains `marker`."""
    pages = [page for page in PAGES if any(marker in block for block in extract_code_blocks(page, language))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def _use_temporary_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@parametrize_pages("pycon")
def test_python_sessions_print_documented_output(page):
    test = doctest.DocTestParser().get_doctest(
        "\n".join(extract_code_blocks(page, "pycon")), {}, page.name, str(page), 0
    )
    failed, attempted = doctest.DocTestRunner(optionflags=DOCTEST_FLAGS).run(test)
    assert attempted and not failed


@parametrize_pages("console", "$ separoid")
def test_commands_print_documented_output(page, separoid):
    for block in extract_code_blocks(page, "console"):
        for command, expected in re.findall(r"^\$ separoid (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            completed = separoid(*shlex.split(command, comments=True))
            actual = completed.stderr + completed.stdout
            assert doctest.OutputChecker().check_output(expected, actual, DOCTEST_FLAGS), f"{command} printed\n{actual}"


@parametrize_pages("python", "@claim")
def test_documented_claims_have_expected_verdicts(page):
    for block in extract_code_blocks(page, "python"):
        is_standalone = not block.startswith("from ")  # a file that imports is checked in its directory
        if ("@claim" in block or "@example" in block) and is_standalone:
            for result in check(block, worlds=5, time=5, workers=1):
                assert result.as_expected, result


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs" / "tutorial.md"], ids=lambda page: page.name)
def test_quoted_file_matches_file_on_disk(page):
    quotations = re.findall(r"(?s)This is `([^`]+)`:\n\n```python\n(.*?)```", page.read_text(encoding="utf-8"))
    assert quotations
    for name, quoted in quotations:
        assert (ROOT / name).read_text(encoding="utf-8") == quoted


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = [target for target in re.findall(r"\]\(([^)#]+)[^)]*\)", text) if "://" not in target]
    assert [target for target in targets if not (page.parent / target).exists()] == []

import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from separoid import check
from separoid.rendering.counterexample_view import build_counterexample_view
from separoid.rendering.html_report import render_results_html
from separoid.rendering.latex_report import render_results_latex
from separoid.rendering.typesetting import render_latex

SPECIAL_CHARACTERS = (
    r"<script>alert(1)</script> \input{secret} % $x^2_ & # ~ {{ 1 }} << 2 >> Studený Jiroušek ж 漢 😀 " + "\x1b[2J"
)
TWO_LINES = f"{SPECIAL_CHARACTERS}\n{SPECIAL_CHARACTERS}"
CLAIMS = f"""
def größe_1(m):
    return m * m

@claim(source={SPECIAL_CHARACTERS!r}, expect="fails")
def böse_ж(Ж: Frame["<b>", "50% & }}"], m_1: Mass[Ж]):
    {TWO_LINES!r}
    assert größe_1(m_1)[Ж["<b>"]] == m_1[Ж["<b>"]]

@claim(over=[Potential, MaxPotential])
def stable(A: Frame, L: Frame):
    assume(L <= A)
    assert transport(unit(Valuation[A]), L) == unit(Valuation[L])

@claim(expect="fails", worlds=2)
def every_tree_is_markov(T: Tree, A: {{v: Frame for v in T}}):
    assert markov(A)

@claim
def in_steps(A: Frame, B: Frame, L: Frame, p: Potential[A]):
    assume(L <= B <= A)
    assert transport(transport(p, B), L) == transport(p, L)

@claim(worlds=2)
def never(A: Frame):
    assume(A != A)
    assert A == bottom

@claim(worlds=2)
def undefined_at_zero(a: Weight):
    assert a / a == 1

@claim(worlds=2, where_defined=True)
def partly_defined(A: Frame, m: Mass[A], n: Mass[A]):
    assert dempster(m, n) == (dempster(n, m) if pl(m * n, everything) > 0 else m)

@claim(expect="fails")
def no_frames(a: Weight):
    assert 0 < a * a + 1 < 2
"""


@pytest.fixture(scope="module")
def results():
    return check(CLAIMS, worlds=3)


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def compile_latex(directory, document):
    (directory / "document.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "document.tex"]
    completed = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace", check=False)
    assert completed.returncode == 0, completed.stdout[-1000:]
    return True


def test_html_escapes_user_text(results):
    page = ParsedPage(render_results_html(results))
    assert "script" not in page.tags and "\x1b" not in page.text
    assert SPECIAL_CHARACTERS.replace("\x1b", r"\x1b") in page.text


def test_html_contains_drawings_proofs_and_verdict_matrix(results):
    html = render_results_html(results)
    [table] = re.findall(r'<table class="matrix">.*?</table>', html, re.DOTALL)
    assert ParsedPage(table).text.split() == ["StatementPotentialMaxPotential", "stable", "refuted", "proved"]
    assert ParsedPage(html).tags.count("line") == 2  # the edges of a path
    assert "The proof" in html and "Not as expected" in html and "Where only one side is defined" in html


def test_each_side_of_a_failed_independence_has_its_own_name(results):
    [result] = [result for result in results if result.name == "every_tree_is_markov"]
    [reason] = build_counterexample_view(result.counterexample, "operator").reasons
    assert render_latex(reason.math) == r"$A_{1} \perp A_{3} \mid A_{2}$"
    assert [render_latex(name) for name, _ in reason.sides.equations][:2] == ["$A_{1}$", "$A_{3}$"]


def test_each_side_of_an_inequality_has_its_own_value():
    [result] = check("@claim\ndef c(A: Frame):\n    assert len(A) + 1 >= 3 * len(A)")
    [reason] = build_counterexample_view(result.counterexample, "operator").reasons
    assert {render_latex(name): value for name, value in reason.sides.equations} == {
        "$|A| + 1$": "2",
        r"$3 \cdot |A|$": "3",
    }


def test_empty_result_list_is_rendered():
    assert "no claims" in render_results_html([]) and "no claims" in render_results_latex([])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")
def test_latex_compiles_and_escapes_user_text(results, tmp_path):
    document = render_results_latex(results)
    assert r"\input" not in document and r"\textbackslash{}input\{secret\}" in document and "Jiroušek" in document
    assert compile_latex(tmp_path, document)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")
def test_latex_counterexample_compiles_in_another_document(results, tmp_path):
    pattern = r"% ---- begin counterexample stable.*?% ---- end counterexample ----\n"
    [pasted] = re.findall(pattern, render_results_latex(results), re.DOTALL)
    assert r"\textbf{2} & \textbf{1}" in pasted
    preamble = r"\documentclass{article}\usepackage{amsmath, amssymb}\begin{document}"
    assert compile_latex(tmp_path, f"{preamble}\n{pasted}\\end{{document}}")

"""A proof that the reference evaluator contradicts is an internal error. The kernel is broken here on purpose."""

import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import separoid
from exact.errors import InternalError
from proofs.kernel.branch import Branch
from separoid.cli.app import app

CASES = Path(__file__).parents[1] / "cases" / "verdicts"
FALSE_CLAIMS = [
    ("A: Frame, B: Frame", "commute(A, B)"),
    ("X: Variable, Y: Variable, Z: Variable", "X <= Y | Z"),
    ("A: Frame, S: Subset[A]", "S == empty or S == everything"),
    ("A: Frame, p: Potential[A]", "positive(p)"),
    ("I: Indices, A: {i: Frame for i in I}", "independent(A)"),
]


def build_claim(parameters, assertion):
    return f"@claim\ndef c({parameters}):\n    assert {assertion}\n"


@pytest.fixture
def broken_kernel(monkeypatch):
    """Every branch is closed by its first assumption, so every goal is proved."""
    assume = Branch.assume_formula

    def assume_and_close(branch, formula):
        assume(branch, formula)
        branch.is_closed = True

    monkeypatch.setattr(Branch, "assume_formula", assume_and_close)


@pytest.mark.usefixtures("broken_kernel")
@pytest.mark.parametrize(("parameters", "assertion"), FALSE_CLAIMS)
def test_a_proof_of_a_false_claim_gives_no_verdict(parameters, assertion):
    with pytest.raises(InternalError, match="finds an assertion false"):
        separoid.check(build_claim(parameters, assertion))


@pytest.mark.usefixtures("broken_kernel")
def test_a_proof_of_a_partial_claim_gives_no_verdict():
    with pytest.raises(InternalError, match="finds an assertion undefined"):
        separoid.check(build_claim("A: Frame, m: Mass[A], n: Mass[A]", "total(dempster(m, n)) == 1"))


@pytest.mark.usefixtures("broken_kernel")
def test_the_command_shows_the_instance_and_saves_no_record(tmp_path):
    arguments = ["check", str(CASES / "guarded_lookup.claim"), "--json", "--save", str(tmp_path)]
    done = CliRunner().invoke(app, arguments)
    assert done.exit_code == 3 and '"results": []' in done.stdout and not list(tmp_path.iterdir())
    assert "internal error: the kernel accepted a proof of every_subset_of_B_is_a_subset_of_A" in done.stderr
    assert "B = {0} {1}" in done.stderr


def test_a_proved_claim_loads_no_solver():
    text = "@claim(where_defined=True)\ndef c(A: Frame, B: Frame, m: Mass[A], n: Mass[B]):\n    assume(A <= B)\n"
    text += "    assert total(dempster(m, n)) == 1\n"
    script = f"import sys, separoid; print(separoid.check({text!r})[0].verdict, *sys.modules)"
    verdict, *modules = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    assert verdict == b"proved" and not {b"numpy", b"z3", b"flint", b"sympy"} & set(modules)

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from separoid.cli.app import COMMANDS

EXAMPLES = Path(__file__).parents[3] / "examples"
FIRST_EXAMPLE = EXAMPLES / "first.claim"
UNBOUNDED_CLAIM = "@claim\ndef endless(A: Frame, B: Frame, C: Frame):\n    assert len(A | B | C) >= len(A)\n"


@pytest.fixture
def write_file(tmp_path):
    def write(text, name="own.claim"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(separoid, command):
    assert f" separoid {command}" in separoid(command, "--help").stdout.partition("Example")[2]


def test_help_and_proof_import_no_heavy_library():
    for arguments in (["--help"], ["check", FIRST_EXAMPLE, "--claim", "b5_repaired"]):
        command = [sys.executable, "-X", "importtime", "-m", "separoid", *arguments]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
        loaded = {line.split("|")[-1].strip() for line in lines}
        assert "typer" in loaded
        assert not loaded & {"numpy", "sympy", "z3", "flint", "jinja2", "hypothesis"}


def test_the_exit_status_follows_the_expectations(separoid, write_file):
    assert separoid("check", FIRST_EXAMPLE).returncode == 0
    assert separoid("check", write_file(FIRST_EXAMPLE.read_text().replace("fails", "holds"))).returncode == 1
    assert (
        separoid(
            "check", write_file(FIRST_EXAMPLE.read_text().replace("@claim\n", "@claim(expect='fails')\n"))
        ).returncode
        == 1
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.claim"], "missing.claim: cannot read"),
        ([FIRST_EXAMPLE, "--claim", "b5_repared"], "did you mean b5_repaired?"),
        ([FIRST_EXAMPLE, "--time", "0"], "above 0"),
        ([FIRST_EXAMPLE, "--checkpoint", "search.json"], "--claim"),
        ([FIRST_EXAMPLE, FIRST_EXAMPLE, "--save", "records"], "rename one"),
        ([os.devnull], "there is no claim here"),
    ],
)
def test_bad_input_has_status_2_and_one_message(separoid, tmp_path, arguments, message):
    completed = separoid("check", *arguments, cwd=tmp_path)
    assert (completed.returncode, completed.stdout) == (2, "")
    assert message in completed.stderr


def test_error_in_one_claim_keeps_other_results(separoid, write_file):
    faulty = "@claim\ndef faulty(A: Frame, p: Potential[A]):\n    assert p[everything] >= 0\n"
    completed = separoid("check", write_file(faulty + FIRST_EXAMPLE.read_text()), "--json")
    assert completed.returncode == 2 and "own.claim:3:12" in completed.stderr
    assert [result["claim"] for result in json.loads(completed.stdout)["results"]] == ["b5", "b5_repaired"]


def test_records_verify_without_source_file_and_report_shadowed_builtins(separoid, write_file, tmp_path):
    file = write_file("def commute(A, B):\n    return A <= B\n" + FIRST_EXAMPLE.read_text())
    assert "own commute hides" in separoid("check", file, "--save", tmp_path / "out").stdout
    file.unlink()
    completed = separoid("verify", *sorted((tmp_path / "out").iterdir()), "--steps")
    assert completed.returncode == 0 and "own commute hides" in completed.stdout and "smallest" not in completed.stdout
    completed = separoid("verify", write_file("{", "cut.json"), tmp_path / "out" / "b5.json")
    assert completed.returncode == 2 and "cut short" in completed.stderr and "refuted b5" in completed.stdout


def test_control_characters_in_user_text_are_escaped(separoid, write_file):
    completed = separoid(
        "check", write_file('@claim(source="[red]\\x1b[2J\\nproved")\ndef c(t: Weight):\n    assert t < 1')
    )
    assert completed.stdout.startswith("refuted c ([red]\\x1b[2J proved)")


def test_a_result_with_thousands_of_digits_prints(separoid, write_file):
    completed = separoid("check", write_file("@claim\ndef c(t: Weight):\n    assert 7 ** 9000 < t"))
    assert len(max(completed.stdout.split(), key=len)) == 7606


def test_closed_pipe_prints_no_error():
    command = [sys.executable, "-m", "separoid", "check", FIRST_EXAMPLE, "--steps"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_progress_bar_is_shown_and_sigint_prints_partial_result(write_file):
    master_fd, slave_fd = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "separoid",
        "check",
        write_file(UNBOUNDED_CLAIM),
        "--time",
        "100",
        "--json",
        "--no-proof",
    ]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=slave_fd, env=environment) as process:
        os.close(slave_fd)
        output = b""
        while not any(f"decided to {size}".encode() in output for size in range(3, 10)):
            output += os.read(master_fd, 4096)
        process.send_signal(signal.SIGINT)
        (result,) = json.loads(process.stdout.read())["results"]
    os.close(master_fd)
    assert (process.returncode, result["verdict"], result["interrupted"]) == (130, "bounded", True)


def test_axioms_command_tabulates_rule_properties(separoid):
    completed = separoid(
        "axioms", EXAMPLES / "new_rule.claim", "split", "dempster", "--worlds", 2, "--time", 30, "--json"
    )
    failing = {result["claim"] for result in json.loads(completed.stdout)["results"] if result["verdict"] == "refuted"}
    assert {"associative[split]", "always_defined[dempster]", "idempotent[split]", "idempotent[dempster]"} <= failing
    assert not failing & {"associative[dempster]", "always_defined[split]", "commutative[split]", "gives_a_mass[split]"}


def test_axioms_command_tabulates_algebra_axioms(separoid, write_file):
    file = write_file("def plus(a, b):\n    return a + b\nOwn = semiring(plus=sum, times=plus, zero=0, one=0)\n")
    completed = separoid(
        "axioms", file, "Own", "Potential", "--system", "valuation-algebra", "--worlds", 3, "--time", 30
    )
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in completed.stdout.split("\n\n")[1].split("\n")}
    assert rows["b5"].startswith("refuted at 2 proved On commuting")  # addition does not distribute over itself
    assert rows["b1"] == "proved proved Combination is commutative and associative."


def test_pytest_collects_claim_files(write_file, tmp_path):
    write_file(FIRST_EXAMPLE.read_text().replace("fails", "holds"))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    completed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "1 failed, 1 passed" in completed.stdout and "smallest counterexample with 3 worlds" in completed.stdout

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
from typer.testing import CliRunner

from exact.errors import SeparoidError
from exact.valuations.table import TableValuation
from separoid.audit import runner
from separoid.audit.runner import run_audit
from separoid.cli.app import app
from separoid.rendering import audit_terminal


def test_unknown_paper_error_lists_valid_names(separoid):
    completed = separoid("audit", "kohlass")
    assert completed.returncode == 2
    assert "kohlas, jirousek-shenoy, srivastava-shenoy, factorization; did you mean kohlas?" in completed.stderr


def test_unknown_entry_error_suggests_closest_name(separoid):
    completed = separoid("audit", "kohlas", "--entry", "theorem5")
    assert completed.returncode == 2 and "did you mean theorem_5?" in completed.stderr


def test_entry_option_prints_finding_source_and_counterexample():
    completed = CliRunner().invoke(app, ["audit", "kohlas", "--entry", "lemma_5_3_as_printed"])
    assert completed.exit_code == 0
    for part in ["Lemma 5, item 3: misprint", "def lemma_5_3_as_printed(", "Λ2 = {0} {1}", "<- differ"]:
        assert part in completed.stdout


def test_steps_prints_the_proof():
    completed = CliRunner().invoke(app, ["audit", "kohlas", "--entry", "theorem_5", "--steps"])
    assert (
        "Assume independent(Θ1, Θ2, given=Λ)" in completed.stdout
        and "Run on 2×3, 2×2×2, partitions of 5" in completed.stdout
    )


def test_finding_label_selects_all_its_entries():
    completed = CliRunner().invoke(app, ["audit", "kohlas", "--entry", "k6", "--json"])
    document = json.loads(completed.stdout)
    assert [(r["claim"], r["verdict"]) for r in document["results"]] == [
        ("c4_from_c5_and_c6", "differs"),
        ("c4_from_c1_and_c6", "reproduced"),
    ]
    assert [(f["label"], f["kind"]) for f in document["findings"]] == [("K6", "missing side condition")]


def test_library_fault_gives_exit_status_1(monkeypatch):
    monkeypatch.setattr(TableValuation, "combine", TableValuation.add)
    completed = CliRunner().invoke(app, ["audit", "kohlas", "--entry", "theorem_6"])
    assert completed.exit_code == 1 and "the library and the reference evaluator differ on p * q" in completed.stdout


def test_summary_lists_unexpected_entries_first():
    [paper_audit] = run_audit(["kohlas"], entries=["K6", "theorem_7"], workers=1)
    lines = [line.plain for line in audit_terminal.render_summary([paper_audit], 80)]
    assert lines[0].startswith("Missing side conditions") and max(map(len, lines)) <= 80
    assert lines[1].split() == ["K6", "After", "Theorem", "2", "differs", "repair", "reproduced"]
    section = paper_audit.sections["Set potentials and probability potentials"]
    section[0] = replace(section[0], error="an injected fault")
    lines = [line.plain for line in audit_terminal.render_summary([paper_audit], 80)]
    assert lines[0] == "Not as the catalogue expects" and lines[1].endswith("an injected fault")


def test_results_are_independent_of_worker_count():
    def get_documents(workers):
        [paper_audit] = run_audit(
            ["kohlas"], entries=["a4", "hugin_on_any_edge", "theorem_16_2_as_printed"], workers=workers
        )
        return [{**entry.to_json(), "seconds": 0} for entry in paper_audit.entries]

    assert get_documents(1) == get_documents(2)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_results_are_printed_when_the_disk_is_full():
    completed = CliRunner().invoke(app, ["audit", "kohlas", "--entry", "theorem_7", "--html", "/dev/full"])
    assert completed.exit_code == 2 and "No space left" in completed.stderr and completed.stdout.startswith("proved")


def test_dead_worker_is_reported(monkeypatch):
    monkeypatch.setattr(runner, "_run_job", lambda job: os._exit(1))
    with pytest.raises(SeparoidError, match="a worker process was killed"):
        run_audit(["kohlas"], entries=["a6"], workers=2)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal and process groups")
def test_progress_is_shown_and_sigint_leaves_no_process_or_file(tmp_path, assert_processes_exit):
    master_fd, slave_fd = os.openpty()
    command = [sys.executable, "-m", "separoid", "audit", "kohlas", "--html", "audit.html"]
    options = {"cwd": tmp_path, "env": {**os.environ, "TERM": "xterm"}, "start_new_session": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=slave_fd, **options) as process:
        output = b""
        while b" 3/" not in output:
            output += os.read(master_fd, 4096)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        while b"not finished" not in output and b"Traceback" not in output:
            output += os.read(master_fd, 4096)
        assert (process.communicate()[0], process.returncode) == (b"", 130)
    os.close(master_fd)
    os.close(slave_fd)
    assert b"Traceback" not in output and list(tmp_path.iterdir()) == []
    assert children or os.process_cpu_count() == 1
    assert_processes_exit(children)

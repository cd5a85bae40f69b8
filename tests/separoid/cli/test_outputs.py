"""Output files: none replaces a file that the same option did not write, and a failed write loses no result."""

import json
import os
import resource
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from exact import SeparoidError
from separoid import check, save, verify

TRUE_CLAIM = "@claim\ndef c(A: Frame, B: Frame):\n    assert A <= A | B\n"
OTHER_CLAIM = "@claim\ndef c(A: Frame, B: Frame):\n    assert A & B <= A\n"


@pytest.fixture(autouse=True)
def _claim_files(tmp_path, monkeypatch):
    (tmp_path / "a.claim").write_text(TRUE_CLAIM)
    (tmp_path / "b.claim").write_text(OTHER_CLAIM)
    monkeypatch.chdir(tmp_path)


def limit_file_size(byte_count):
    """Return the options of a process for which the disk is full after `byte_count` bytes of a file."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, byte_count)),
        "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    }


def read_directory(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check --html a.claim b.claim", "a.claim: --html would overwrite this file, which is not an earlier report"),
        ("check a.claim --latex link.tex", "link.tex: --latex would overwrite an input"),
        ("check a.claim --html report --latex ./report", "--latex would overwrite another output"),
        ("check a.claim --save . --checkpoint c.json", "--save would overwrite another output"),
        ("check a.claim --save notes", "c.json: --save would overwrite this file"),
        ("check a.claim --save b.claim", "b.claim is not a directory"),
        ("check a.claim --html notes", "it is a directory"),
        ("check a.claim --html read_only.html", "it is read-only"),
        ("axioms dempster --html b.claim", "--html would overwrite this file"),
        ("audit --markdown b.claim", "--markdown would overwrite this file"),
    ],
)
def test_a_destination_is_refused_before_any_work(separoid, tmp_path, arguments, message):
    (tmp_path / "link.tex").symlink_to("a.claim")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "c.json").write_text('{"claim": "c"}')
    (tmp_path / "read_only.html").touch(0o444)
    before = read_directory(tmp_path)
    process = separoid(*arguments.split())
    assert (process.returncode, process.stdout, read_directory(tmp_path)) == (2, "", before)
    assert message in process.stderr


def test_a_record_replaces_only_an_earlier_record_of_its_claim(tmp_path):
    path = save(check("a.claim")[0], "records")
    for other in "b.claim", OTHER_CLAIM:
        with pytest.raises(SeparoidError, match="not a record of the same claim"):
            save(check(other)[0], "records")
    assert verify(path).claim.text == TRUE_CLAIM
    (tmp_path / "a.claim").write_text(OTHER_CLAIM)
    assert verify(save(check("a.claim")[0], "records")).claim.text == OTHER_CLAIM
    assert save(verify(path), "records") == path


def test_an_earlier_report_is_replaced_through_its_links_with_its_permissions(separoid, tmp_path):
    assert separoid("check", "a.claim", "--html", "page.html", "--latex", "appendix.tex").returncode == 0
    (tmp_path / "page.html").chmod(0o600)
    (tmp_path / "link.html").symlink_to("page.html")
    os.link("appendix.tex", "copy.tex")
    (tmp_path / "b.claim").write_text(OTHER_CLAIM.replace("def c", "def second"))
    assert separoid("check", "b.claim", "--html", "link.html", "--latex", "copy.tex").returncode == 0
    assert (tmp_path / "link.html").is_symlink() and stat.S_IMODE(os.stat("page.html").st_mode) == 0o600
    assert all("second" in (tmp_path / name).read_text(encoding="utf-8") for name in ("page.html", "appendix.tex"))


def test_a_report_goes_into_a_pipe(separoid, tmp_path):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as executor:
        received = executor.submit((tmp_path / "pipe").read_text, encoding="utf-8")
        process = separoid("check", "a.claim", "--html", "pipe", "--latex", "/dev/stdout")
    assert "</html>" in received.result() and (tmp_path / "pipe").is_fifo()
    assert process.stdout.startswith("proved") and r"\end{document}" in process.stdout


def test_a_failed_write_keeps_the_results_and_the_earlier_file(separoid, tmp_path):
    (tmp_path / "a.claim").write_text(TRUE_CLAIM + OTHER_CLAIM.replace("def c", "def d"))
    arguments = ["check", "a.claim", "--json", "--save", "records", "--html", "page.html"]
    assert separoid(*arguments).returncode == 0
    before = read_directory(tmp_path)
    process = separoid(*arguments, **limit_file_size(50))
    assert [result["verdict"] for result in json.loads(process.stdout)["results"]] == ["proved", "proved"]
    assert (process.returncode, process.stderr.count("cannot write"), read_directory(tmp_path)) == (2, 3, before)


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_search(separoid, tmp_path):
    arguments = ["check", "a.claim", "--no-proof", "--checkpoint", "state.json", "--worlds"]
    assert separoid(*arguments, 1).returncode in (0, 1)
    size = (tmp_path / "state.json").stat().st_size
    process = separoid(*arguments, 5, **limit_file_size(size))
    assert process.stdout.startswith("bounded") and "cannot write" in process.stdout and process.returncode == 2


def test_the_latex_appendix_has_the_proof(separoid, tmp_path):
    (tmp_path / "a.claim").write_text(
        "@claim\ndef c(A: Frame, B: Frame, p: Potential[A | B], r: Potential[A]):\n"
        "    assert transport(p * r, A) == transport(p, A) * r\n"
    )
    assert separoid("check", "a.claim", "--latex", "/dev/stdout").stdout.count(r"p${\downarrow}$A $\cdot$ r") == 1

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        (["combine", "sensors.csv", "--transform", "pignistic"], "245/601"),
        (["infer", "sprinkler.bif", "-e", "grass=wet"], "60/121"),
        (["decompose", "two_factors.csv", "X,Z", "Y,Z"], "5/8"),
        (["independence", "records.csv", "X", "Y", "--given", "Z"], "+5.59"),
    ],
)
def test_output_fits_narrow_terminal_without_losing_values(arguments, expected_text):
    master_fd, slave_fd = pty.openpty()
    command, output = [sys.executable, "-m", "separoid", *arguments], b""
    with subprocess.Popen(command, stdout=slave_fd, cwd=EXAMPLES, env=os.environ | {"COLUMNS": "30"}):
        os.close(slave_fd)
        with suppress(OSError):
            while chunk := os.read(master_fd, 4096):
                output += chunk
    os.close(master_fd)
    assert expected_text in output.decode() and b"\x1b" not in output
    assert max(map(len, output.decode().splitlines())) <= 30

"""A progress bar on standard error, shown only for checks that take longer than `PROGRESS_DELAY_SECONDS`."""

import math
import sys

lazy import rich.progress

from counterexamples.results import SearchProgress
from exact.claims.terms import Claim
from separoid.cli.output import create_console
from separoid.options import CheckOptions
from separoid.pipeline import check_claim
from separoid.results import Result

PROGRESS_DELAY_SECONDS = 0.5


def check_with_progress(claim: Claim, options: CheckOptions) -> Result:
    """Check `claim` with `options`, showing a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        return check_claim(claim, options)
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
        console=create_console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(claim.name, total=options.time if math.isfinite(options.time) else None)

    def update_bar(progress: SearchProgress) -> None:
        found = f", counterexample at {progress.refuted_size}" if progress.refuted_size else ""
        sizes = f"decided to {progress.decided_size} worlds, tried to {progress.tried_size}{found}"
        bar.update(task, completed=progress.seconds, description=f"{claim.name}: {sizes}")
        if progress.seconds > PROGRESS_DELAY_SECONDS:
            bar.start()

    try:
        return check_claim(claim, options, update_bar)
    finally:
        bar.live.stop()

"""Exact inference in networks, beside pyAgrum and pgmpy on floats.

The networks of the bnlearn repository come from ../shared/data or, failing that, from pgmpy's own copies. A time
includes planning, and ends when every value is a Fraction. The peers get one thread, as separoid does.
"""

import gzip
import random
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy import pyagrum

from benchmarks.measure import Measurement, compare_with_limit, compare_with_peer, measure_time
from exact import (
    Frame,
    Model,
    Potential,
    covering_tree,
    divide_at_parent,
    hugin,
    lauritzen_spiegelhalter,
    read_model,
    shenoy_shafer,
)

Evidence = dict[str, Any]
Floats = dict[str, list[float]]

# The minimum ratio of pyAgrum's time to separoid's.
MIN_RATIOS = {"alarm": 0.5, "hailfinder": 0.5, "hepar2": 0.5, "win95pts": 0.5, "andes": 0.1, "pigs": 0.1}
NETWORKS_WITHOUT_TARGET = ["insurance", "pathfinder", "munin2"]


def iter_measurements() -> Iterator[Measurement]:
    yield from _measure_chain()
    for name in [*MIN_RATIOS, *NETWORKS_WITHOUT_TARGET]:
        if path := _find_network_file(name):
            yield from _measure_network(name, path)
        else:
            yield Measurement(f"all marginals of {name}", "the file is absent; install pgmpy", "", None)


def _measure_chain() -> Iterator[Measurement]:
    """Time all marginals of a Markov chain of 1,000 nodes, with each architecture."""
    rng = random.Random(0)
    product_frame = Frame.product({f"X{i}": [0, 1] for i in range(1000)})
    factors = [Potential(product_frame.on("X0"), ["1/3", "2/3"])]
    for i in range(999):
        a, b = (Fraction(rng.randint(1, 999), 1000) for _ in range(2))
        factors.append(Potential(product_frame.on(f"X{i}", f"X{i + 1}"), [a, 1 - a, b, 1 - b]))
    description = "a Markov chain of 1,000 nodes"
    seconds, marginals = measure_time(lambda: Model(factors).marginals())
    yield compare_with_limit(f"{description}, all marginals", seconds, 2)
    for architecture in shenoy_shafer, lauritzen_spiegelhalter, hugin, divide_at_parent:
        run = partial(_propagate_on_covering_tree, architecture, factors)
        seconds, (tree, node_marginals) = measure_time(run)
        last = product_frame.on("X999")
        assert dict(node_marginals[tree.covering(last)].transport(last).items()) == marginals["X999"]
        yield compare_with_limit(f"{description}, {architecture.__name__}", seconds, 2)
    yield _measure_memory(description, run, 1)


def _propagate_on_covering_tree(architecture: Callable[..., Any], factors: list[Potential]) -> Any:
    tree = covering_tree(factors)
    return tree, architecture(tree, factors)


def _measure_network(name: str, path: Path) -> Iterator[Measurement]:
    """Time reading and inference for the network `name` in the gzipped BIF file at `path`."""
    seconds, model = measure_time(partial(read_model, path))
    yield Measurement(f"read {name}", f"{seconds:.3g} s", "", None)
    seconds, solutions = measure_time(model.most_probable)
    yield Measurement(f"most probable configurations of {name}, counted", f"{seconds:.3g} s", "", None)
    evidence = dict(random.Random(0).sample(list(next(iter(solutions)).items()), 10))
    text = gzip.decompress(path.read_bytes()).decode()

    description = f"all marginals of {name}"
    seconds_taken, marginals = measure_time(model.marginals, repeat=7)
    yield _compare_marginals(
        description, seconds_taken, marginals, "pyagrum", partial(_prepare_pyagrum, text, {}), MIN_RATIOS.get(name)
    )
    if MIN_RATIOS.get(name) == 0.5:
        yield _compare_marginals(description, seconds_taken, marginals, "pgmpy", partial(_prepare_pgmpy, text), 4)
    elif name in MIN_RATIOS:
        yield compare_with_limit(description, seconds_taken, 3)
        yield _measure_memory(description, model.marginals, 2)
    seconds_taken, marginals = measure_time(partial(model.marginals, evidence), repeat=7)
    yield _compare_marginals(
        f"{description}, 10 variables observed",
        seconds_taken,
        marginals,
        "pyagrum",
        partial(_prepare_pyagrum, text, evidence),
        None,
    )

    command = [sys.executable, "-m", "separoid", "infer", str(path), "--json"]
    seconds, _ = measure_time(partial(subprocess.run, command, check=True, capture_output=True))
    yield Measurement(f"separoid infer {name}, as a whole process", f"{seconds:.3g} s", "", None)


def _compare_marginals(
    description: str,
    seconds_taken: float,
    marginals: Any,
    peer: str,
    prepare: Callable[[], Callable[[], Floats]],
    min_ratio: float | None,
) -> Measurement:
    """Time the function that `prepare` returns for `peer`, check it against `marginals`, and compare the two times."""
    if not find_spec(peer):
        return Measurement(description, f"{seconds_taken:.3g} s; {peer} is not installed", "", None)
    peer_seconds, floats = measure_time(prepare(), repeat=7)
    assert all(abs(a - b) < 1e-6 for x in marginals for a, b in zip(marginals[x].values(), floats[x], strict=True))
    row = compare_with_peer(description, seconds_taken, peer, peer_seconds, min_ratio or 0)
    return row if min_ratio else Measurement(description, row.measured, "", None)


def _prepare_pyagrum(text: str, evidence: Evidence) -> Callable[[], Floats]:
    """Load the BIF `text`, and return a function that computes all marginals given `evidence` with pyAgrum."""
    with tempfile.TemporaryDirectory() as directory:
        (file := Path(directory, "network.bif")).write_text(text)
        network = pyagrum.loadBN(str(file))

    def infer() -> Floats:
        engine = pyagrum.LazyPropagation(network)
        engine.setNumberOfThreads(1)
        engine.setEvidence({name: network.variable(name).index(state) for name, state in evidence.items()})
        engine.makeInference()
        return {name: engine.posterior(name).tolist() for name in network.names()}

    return infer


def _prepare_pgmpy(text: str) -> Callable[[], Floats]:
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.inference import VariableElimination
        from pgmpy.readwrite import BIFReader

    network = BIFReader(string=text).get_model()

    def infer() -> Floats:
        engine = VariableElimination(network)
        return {name: engine.query([name], show_progress=False).values.tolist() for name in network}

    return infer


def _measure_memory(description: str, run: Callable[[], object], max_gigabytes: int) -> Measurement:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Measurement(
        f"{description}, memory allocated", f"{peak / 1e6:.0f} MB", f"{max_gigabytes} GB", peak <= max_gigabytes * 1e9
    )


def _find_network_file(name: str) -> Path | None:
    directories = [Path(__file__).parents[2] / "shared" / "data"]
    if (peer := find_spec("pgmpy")) and peer.origin:
        directories.append(Path(peer.origin).parent / "utils" / "example_models")
    return next((path for directory in directories if (path := directory / f"{name}.bif.gz").exists()), None)

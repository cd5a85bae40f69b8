"""Conditional independence and entropy claims. Times are CPU times.

PSITIP runs under the interpreter that the environment variable PSITIP_PYTHON names, with OR-Tools 9.
"""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from random import Random
from time import process_time
from typing import NamedTuple

import separoid
from benchmarks.measure import Measurement, compare_with_limit, compare_with_peer, get_peak_megabytes
from exact.claims.reader import load_claims, read_claims
from exact.claims.terms import Claim
from proofs.kernel.entropy.checker import check_entropy_proof
from proofs.search.entropy.linear_programs import Triple
from proofs.search.entropy.prover import find_entropy_certificate

IMPLICATIONS = Path(__file__).resolve().parents[1] / "tests" / "proofs" / "entropy" / "implications.claim"
RANDOM_IMPLICATION_COUNT = 300


class Problem(NamedTuple):
    """If each of the `premises` is 0, then Σ factor · I(A; B | C) over the `terms` is not negative."""

    variable_count: int
    premises: list[Triple]
    terms: list[tuple[int, Triple]]


def write_claim(variable_count: int, premises: list[Triple], assertion: str) -> str:
    parameters = "".join(f"X{index}: Variable, " for index in range(variable_count))
    lines = "".join(f"    assume({write_call('conditionally_independent', triple)})\n" for triple in premises)
    domain = write_frame((1 << variable_count) - 1)
    return f"@claim\ndef c({parameters}p: Distribution[{domain}]):\n{lines}    assert {assertion}\n"


def write_frame(variables: int) -> str:
    return " | ".join(f"X{index}" for index in range(variables.bit_length()) if variables >> index & 1) or "bottom"


def write_call(function_name: str, triple: Triple) -> str:
    first, second, given = map(write_frame, triple)
    if first == second:
        return f"entropy(p, {first}, given={given})"
    return f"{function_name}(p, {first}, {second}, given={given})"


def list_problems(count: int) -> dict[str, Problem]:
    """Return five kinds of Shannon-type inequalities on `count` variables."""
    everything, bits, random = (1 << count) - 1, [1 << index for index in range(count)], Random(count)
    whole = everything, everything, 0
    pairs = [bit | bits[index - 1] for index, bit in enumerate(bits)]
    chain = [(bits[index - 1] - 1, bits[index], bits[index - 1]) for index in range(2, count)]
    cycle = [(1, bit, following) for bit, following in zip(bits[1:], [*bits[2:], 2], strict=True)]
    triples = []
    for _ in range(count):
        roles = [0, 1, *random.choices(range(4), k=count - 2)]
        random.shuffle(roles)
        a, b, c = (sum(bit for bit, role in zip(bits, roles, strict=True) if role == part) for part in range(3))
        triples += [(1, (a, b | c, 0)), (-1, (a & -a, c, 0))] if c else [(1, (a, b, 0))]
    return {
        "Han": Problem(
            count, [], [(1 - count, whole), *((1, (everything ^ bit, everything ^ bit, 0)) for bit in bits)]
        ),
        "Shearer": Problem(count, [], [(-2, whole), *((1, (pair, pair, 0)) for pair in pairs)]),
        "data processing": Problem(count, chain, [(1, (2, 4, 0)), (-1, (1, bits[-1], 0))]),
        "cyclic rule": Problem(count, cycle, [(-1, (1, 4, 2))]),
        "random sum": Problem(count, [], triples),
    }


def measure_cpu_seconds(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return process_time() - start


def prove_and_check(claim: Claim) -> None:
    check_entropy_proof(claim, find_entropy_certificate(claim))


def compare_with_psitip(count: int) -> Measurement:
    """Time the search and the exact check against PSITIP's floating-point answer, each after parsing."""
    problems, seconds = list_problems(count), []
    for problem in problems.values():
        total = " + ".join(f"{factor} * {write_call('mutual_information', triple)}" for factor, triple in problem.terms)
        (claim,) = read_claims(write_claim(count, problem.premises, f"{total} >= 0"))
        seconds.append(min(measure_cpu_seconds(partial(prove_and_check, claim)) for _ in range(3)))
    work, ratio = f"{len(problems)} Shannon proofs on {count} variables", 2 if count <= 8 else 1
    if not (interpreter := os.environ.get("PSITIP_PYTHON")):
        return Measurement(work, f"{sum(seconds):.3g} s", f"ratio {ratio}", None)
    command, text = [interpreter, "-P", Path(__file__).with_name("psitip_peer.py")], json.dumps(list(problems.values()))
    peer_seconds = json.loads(subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout)
    ratios = ", ".join(f"{name} {b / a:.2g}" for name, a, b in zip(problems, seconds, peer_seconds, strict=True))
    return compare_with_peer(f"{work} ({ratios})", sum(seconds), "PSITIP", sum(peer_seconds), ratio)


def make_random_implication(variable_count: int, seed: int) -> str:
    """Return a claim that 1 to 12 random elementary independences imply another."""
    random, bits = Random(seed), [1 << index for index in range(variable_count)]
    statements = [(a, b, c) for a, b in combinations(bits, 2) for c in range(1 << variable_count) if not c & (a | b)]
    conclusion, *premises = random.sample(statements, random.randint(2, 13))
    return write_claim(variable_count, premises, write_call("conditionally_independent", conclusion))


def iter_measurements() -> Iterator[Measurement]:
    yield from map(compare_with_psitip, (4, 5, 6, 7, 8, 10))
    yield Measurement(
        "peak memory of those proofs", f"{get_peak_megabytes():.0f} MB", "2048 MB", get_peak_megabytes() < 2048
    )
    claims = [claim for claim in load_claims(IMPLICATIONS) if len(claim.frames) == 4]
    seconds, name = max((measure_cpu_seconds(partial(separoid.check, claim.text)), claim.name) for claim in claims)
    yield compare_with_limit(f"decide the slowest of {len(claims)} implications on 4 variables ({name})", seconds, 0.5)
    texts = [make_random_implication(5, seed) for seed in range(RANDOM_IMPLICATION_COUNT)]
    decided = sum(separoid.check(text, workers=1)[0].verdict in ("proved", "refuted") for text in texts)
    yield Measurement(
        "random implications on 5 variables decided", f"{decided} of {len(texts)}", "99%", decided >= 0.99 * len(texts)
    )

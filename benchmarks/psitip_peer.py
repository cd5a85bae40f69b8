"""Times PSITIP on the problems that `bench_entropy` passes as JSON. It runs in PSITIP's own environment."""

import json
import sys
from time import process_time

import psitip


def time_problem(variable_count, premises, terms):
    variables = [psitip.rv(f"X{index}") for index in range(variable_count)]

    def make_information(first, second, given):
        a, b, c = (
            sum((x for index, x in enumerate(variables) if mask >> index & 1), psitip.Comp.empty())
            for mask in (first, second, given)
        )
        return psitip.H(a | c) if first == second else psitip.I(a & b | c)

    statement = sum(factor * make_information(*triple) for factor, triple in terms) >= 0
    if premises:
        statement = psitip.alland([make_information(*triple) == 0 for triple in premises]) >> statement
    start = process_time()
    assert bool(statement)
    return process_time() - start


if __name__ == "__main__":
    psitip.PsiOpts.setting(solver="ortools.GLOP")
    print(
        json.dumps(
            [
                min(time_problem(*problem) for _ in range(3 if problem[0] < 10 else 1))
                for problem in json.load(sys.stdin)
            ]
        )
    )

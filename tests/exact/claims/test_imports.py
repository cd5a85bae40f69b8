"""Imports between claim files, the self-contained text of a claim, and reading only the claims that are named."""

from random import Random
from textwrap import dedent

import pytest

from exact import ClaimError, LimitError
from exact.claims.reader import load_claims, read_claims
from exact.claims.reference.evaluator import Evaluator, replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import SUM


@pytest.fixture
def write_files(tmp_path):
    """A function that writes claim files by module name, and returns the path of main.claim."""

    def write(**texts):
        for module, text in texts.items():
            path = (tmp_path / "paper" / module.replace("__", "/")).with_suffix(".claim")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return tmp_path / "paper" / "main.claim"

    return write


def evaluate_left_side(claim):
    return Evaluator(claim).evaluate_term(claim.steps[-1].term.args[0], Instance(1, {}))


def test_two_files_use_one_private_name_differently(write_files):
    path = write_files(
        left="def _k(): return 2\ndef f(x): return _k() * x",
        sub__right="def _k(): return 3\ndef f(x): return _k() * x",
        main="""
            from left import f
            from .sub.right import f as g

            def _k(): return 5

            @claim
            def c():
                assert f(1) + 10 * g(1) + 100 * _k() == 0
        """,
    )
    (claim,) = load_claims(path)
    assert evaluate_left_side(claim) == evaluate_left_side(read_claims(claim.text)[0]) == 532
    assert "import" not in claim.text


def test_shadowing_a_builtin_does_not_reach_another_file(write_files):
    path = write_files(
        rules="def min(a, b): return 7\ndef f(x): return abs(x) + min(0, 0) + total(unit(Potential[bottom]))",
        main="""
            from rules import f

            def abs(x): return 100
            def unit(x): return 0

            @claim(rules=[abs])
            def c():
                assert f(-1) + rule(-1) + min(1000, 2000) + unit(1) == 0
        """,
    )
    (claim,) = load_claims(path)
    (bundled,) = read_claims(claim.text)
    assert (bundled.name, evaluate_left_side(bundled)) == (claim.name, evaluate_left_side(claim)) == ("c[abs]", 1109)
    assert set(claim.shadowed_builtins) == {"abs", "unit", "min"}


def test_algebras_of_one_name_in_two_files_stay_distinct(write_files):
    path = write_files(
        left="def op(v, w): return v + w\nMine = algebra(Potential, combine=op)",
        right="def op(v, w): return v\nMine = algebra(Potential, combine=op)\nOurs = algebra(Mine)",
        main="""
            from left import Mine
            from right import Ours

            @claim(over=[Mine, Ours])
            def c(A: Frame, v: Valuation[A]):
                assert v * v == v
        """,
    )
    instance = Instance(1, {"A": (1,), "v": Table(SUM, (1,), {1: 1})})
    for claims in (load_claims(path), read_claims(load_claims(path)[0].text)):
        statuses = {claim.name: replay_instance(claim, instance).status for claim in claims}
        assert statuses == {"c[Mine]": "fails", "c[Ours]": "holds"}


def generate_module(random, exports):
    """Return the text of a module with colliding names, and the Python function of each name that it binds."""
    names = random.sample(["f", "g", "é", "_k", "abs", "x", "m0_f", "builtin_abs"], 5)
    lines, functions = [], {}
    for name in names[: 2 * bool(exports)]:
        module = random.choice(list(exports))
        original = random.choice(list(exports[module]))
        lines.append(f"from {module} import {original} as {name}")
        functions[name] = exports[module][original]
    for name in names[len(functions) :]:
        callees = functions | ({} if "abs" in names else {"abs": abs})
        (a, first), (b, second) = random.choices(list(callees.items()) or [("", lambda x: x)], k=2)
        parameter, k = random.choice([p for p in ("x", "y", "f", "g") if p not in (a, b)]), random.randint(2, 99)
        lines.append(f"def {name}({parameter}): return {a}({parameter} - {k}) * 3 + {b}(-{parameter})")
        functions[name] = lambda x, first=first, second=second, k=k: first(x - k) * 3 + second(-x)
    return "\n".join(lines), functions


@pytest.mark.parametrize("seed", range(60))
def test_the_bundled_text_means_what_the_files_mean(write_files, seed):
    random, texts, exports = Random(seed), {}, {}
    for module in ("m0", "m1", "m2", "main"):
        texts[module], exports[module] = generate_module(random, exports)
    texts["main"] += f"\n@claim\ndef c():\n    assert {' + '.join(f'{name}(1)' for name in exports['main'])} == 0"
    (claim,) = load_claims(write_files(**texts))
    expected = sum(function(1) for function in exports["main"].values())
    assert evaluate_left_side(claim) == evaluate_left_side(read_claims(claim.text)[0]) == expected


CLAIM = "\n@claim\ndef c():\n    assert f() == 1"
DEFINITION = "def f(): return 1"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"main": '"doc"\nfrom rule import f', "rules": DEFINITION},
            r"main.claim:2:1: .* no file rule.*rules",
        ),
        ({"main": "from rules import g", "rules": DEFINITION}, r"main.claim:1:19: there is no definition g in rules"),
        ({"main": "from rules import abs", "rules": DEFINITION}, "there is no definition abs"),
        ({"main": "from rules import c", "rules": DEFINITION + CLAIM}, "only definitions and algebras"),
        ({"main": "from main import f"}, r"main.claim:1:1: .*cyclic: main.claim imports main.claim"),
        (
            {"main": "from a import f", "a": "from b import f", "b": '"doc"\nfrom a import f'},
            r"b.claim:2:1: .*cyclic: a.claim imports b.claim imports a.claim",
        ),
        ({"main": "from ..outside import f"}, r"main.claim:1:1: .* is outside this file's directory"),
        ({"main": "from sub.a import f", "sub__a": "from ..b import f", "b": DEFINITION}, r"a.claim:1:1: .*outside"),
        ({"main": "from rules import *", "rules": DEFINITION}, "name the file and each definition"),
        ({"main": "from . import rules", "rules": DEFINITION}, "name the file and each definition"),
        ({"main": "import rules", "rules": DEFINITION}, "from rules import"),
        ({"main": "def g():\n    from rules import f\n    return 1"}, "main.claim:2:5: an import below the top level"),
        ({"main": f"from rules import f\n{DEFINITION}", "rules": DEFINITION}, "already defined on line 1"),
        ({"main": "from rules import f as Mass", "rules": DEFINITION}, "belongs to the language"),
        ({"main": "from rules import f", "rules": "def f(): return missing"}, r"rules.claim:1:17: missing is not"),
    ],
)
def test_a_bad_import_is_an_error_with_its_line(write_files, tmp_path, files, message):
    (tmp_path / "outside.claim").write_text(DEFINITION)
    with pytest.raises(ClaimError, match=message):
        load_claims(write_files(**files | {"main": files["main"] + CLAIM}))


def test_a_symbolic_link_may_not_leave_the_directory(write_files, tmp_path):
    path = write_files(main="from link import f" + CLAIM, sub__rules=DEFINITION)
    (tmp_path / "outside.claim").write_text(DEFINITION)
    (link := path.with_name("link.claim")).symlink_to("sub/rules.claim")
    assert evaluate_left_side(load_claims(path)[0]) == 1
    for target, message in [("../outside.claim", "symbolic link"), ("main.claim", "cyclic"), (link.name, "no file")]:
        link.unlink()
        link.symlink_to(target)
        with pytest.raises(ClaimError, match=f"main.claim:1:1: .*{message}"):
            load_claims(path)
    path.with_name("up").symlink_to(tmp_path)
    with pytest.raises(ClaimError, match="symbolic link"):
        load_claims(write_files(main="from up.outside import f" + CLAIM))


def test_a_text_imports_from_no_directory(write_files, monkeypatch):
    path = write_files(main="from rules import f" + CLAIM, rules=DEFINITION)
    monkeypatch.chdir(path.parent)
    assert load_claims("main.claim")
    with pytest.raises(ClaimError, match="a text has no directory"):
        read_claims(path.read_text(), "main.claim")


def test_each_file_is_read_once_and_chains_are_limited(write_files):
    def write_chain(length):
        texts = {f"m{i}": f"from m{i + 1} import f\nfrom m{i + 1} import f as g" for i in range(length)}
        return write_files(**texts, **{f"m{length}": DEFINITION}, main="from m0 import f" + CLAIM)

    assert load_claims(write_chain(30))
    with pytest.raises(LimitError, match="nested past the limit"):
        load_claims(write_chain(40))


@pytest.mark.parametrize(
    "unrelated",
    [
        "@claim\ndef other(A: Frame):\n    assert A == 1",
        "@claim(expect=3)\ndef other(A):\n    assert c()",
        "@claim\ndef other(A: Frame):\n    for x in A:\n        assert x",
        "@claim(\n    source='x',\n)\ndef other(A: Frame:\n\n    assert (A ==",
        '@example\ndef other():\n    """An unterminated docstring\n    assert 1 == 1',
        "@claim\ndef other(): assert 1\n@claim\ndef other(): assert 2",
        "def helper(): return missing\n@claim\ndef other(): assert helper()",
        "from missing import helper\n@claim\ndef other(): assert helper()",
    ],
)
def test_an_error_in_another_claim_does_not_block_the_named_one(write_files, unrelated):
    for text in (f"{unrelated}\n{DEFINITION}{CLAIM}", f"{DEFINITION}{CLAIM}\n{unrelated}"):
        path = write_files(main=text)
        (claim,) = load_claims(path, names=["c"])
        assert (claim.location.line, evaluate_left_side(claim)) == (text.split("\n").index("def c():") + 1, 1)
        for names in (None, ["other"]):
            with pytest.raises(ClaimError):
                load_claims(path, names=names)


@pytest.mark.parametrize("needed", ["def abs(x: return 1", "def abs(x): pass", "abs = 1", "from missing import abs"])
def test_a_broken_definition_is_never_replaced_by_the_builtin(write_files, needed):
    with pytest.raises(ClaimError):
        load_claims(write_files(main=f"@claim\ndef c():\n    assert abs(1) == 1\n{needed}"), names=["c"])


def test_an_error_in_a_claim_of_an_imported_file_does_not_block_its_definitions(write_files):
    assert load_claims(write_files(main="from rules import f" + CLAIM, rules=f"@claim\ndef d(:\n    x\n{DEFINITION}"))

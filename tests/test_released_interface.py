"""The interface of release 0.1.0 still works. `released/` holds the names and the sessions that its manual shows."""

import ast
import doctest
import inspect
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import typer

import exact
from exact.claims.frontend.files import load_prelude
from exact.claims.terms import PARAMETER_KINDS
from separoid.cli.app import app

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests" / "released"
PACKAGES = ("exact", "counterexamples", "proofs", "separoid")


def read_rows(file_name):
    return [line.split() for line in (RELEASED / file_name).read_text(encoding="utf-8").splitlines()]


def find_interface_errors(path, keywords):
    """Yield what is wrong with `path`, which is `module:name` or `module:Class.member`, and with its `keywords`."""
    module_name, _, qualified_name = path.partition(":")
    name, _, member = qualified_name.partition(".")
    value = getattr(import_module(module_name), name, None)
    if value is None:
        yield f"{path} is missing"
        return
    if not member and (inspect.isclass(value) or inspect.isfunction(value)) and value.__name__ != name:
        yield f"{path} is an alias of {value.__name__}"
    if member and not hasattr(value, member) and member not in getattr(value, "__dataclass_fields__", ()):
        yield f"{path} is missing"
    elif keywords:
        parameters = inspect.signature(getattr(value, member) if member else value).parameters
        yield from (f"{path} has no keyword {keyword}" for keyword in keywords if keyword not in parameters)


def test_python_names_and_keywords_exist():
    rows = read_rows("python_names.txt")
    assert [error for path, *keywords in rows for error in find_interface_errors(path, keywords)] == []


@pytest.mark.parametrize(
    ("path", "keywords"), [("exact:Masses", []), ("exact:Mass.belief", []), ("exact:independent", ["on"])]
)
def test_missing_name_or_keyword_is_detected(path, keywords):
    assert len(list(find_interface_errors(path, keywords))) == 1


def test_star_import_of_exact_binds_every_released_name():
    paths = [path for path, *_ in read_rows("python_names.txt")]
    released_names = {path.removeprefix("exact:") for path in paths if path.startswith("exact:") and "." not in path}
    exec("from exact import *", namespace := {})
    assert len(released_names) == 122
    assert [name for name in released_names if namespace.get(name) is not getattr(exact, name)] == []


def test_commands_accept_their_released_options():
    commands = typer.main.get_command(app).commands
    for name, *options in read_rows("commands.txt"):
        assert set(options) <= {option for parameter in commands[name].params for option in parameter.opts}, name


def test_claim_language_has_its_released_types_and_builtins():
    released_names = {name for row in read_rows("claim_names.txt") for name in row}
    assert released_names - {*load_prelude(), *PARAMETER_KINDS} == set()


@pytest.mark.parametrize("session", sorted(RELEASED.glob("*.pycon")), ids=lambda path: path.stem)
def test_released_session_prints_the_same_output(session, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.testfile(str(session), module_relative=False, optionflags=flags, encoding="utf-8")
    assert attempted and not failed


def test_no_module_only_forwards_imports():
    def is_forwarding(path):
        statements = ast.parse(path.read_text(encoding="utf-8")).body
        return all(isinstance(statement, ast.Import | ast.ImportFrom | ast.Expr) for statement in statements)

    modules = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py") if path.stem != "__init__"]
    assert len(modules) > 100
    assert [path for path in modules if is_forwarding(path)] == []

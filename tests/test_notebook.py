from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")


def collect_outputs(notebook):
    return [
        output.get("data") or {"text/plain": output.text} for c in notebook.cells for output in c.get("outputs", [])
    ]


def test_notebook_runs_and_matches_saved_outputs(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "examples" / "markov_tree.ipynb", as_version=4)
    saved = collect_outputs(notebook)
    nbclient.NotebookClient(notebook, timeout=120, coalesce_streams=True).execute(cwd=tmp_path)
    actual = collect_outputs(notebook)
    partitions, tree = (output["image/svg+xml"] for output in actual if "image/svg+xml" in output)
    assert (">middle<" in partitions, tree.count("<line")) == (True, 2)
    assert sum("<table" in output.get("text/html", "") for output in actual) == 3
    assert [output["text/plain"] for output in actual if output["text/plain"][0] == "("] == ["(8, True, False)"]
    assert len(actual) == len(saved)

"""Random tables in every layout, with awkward names: each reads back equal, or is refused."""

import csv
import io
import random
from collections import Counter
from fractions import Fraction as F

import pytest

from exact import Frame, SeparoidError, read_masses, read_records

ORDINARY_NAMES = ["oak", "elm", "ash", "Peter", "chêne", "New York", "10-12", "x1", "x2"]
AWKWARD_NAMES = [
    *(
        "a",
        "A",
        "b",
        "ab",
        "AAb",
        "Aab",
        "peter",
        "0",
        "1",
        "2",
        "3",
        "4",
        "1.0",
        "0.5",
        "2020",
        "Total",
        "sum",
        "mean",
    ),
    *("NA", "null", "none", "all", "theta", "set", "source", "m1", "m2", "V1", "oak elm", "a+b", "-", "#1", "x: y"),
]
CORNERS = ["set", "", "source", "x", "hypothesis", "id"]
LAYOUTS = ["columns", "rows", "long", "bitmask-rows", "bitmask-columns"]


def write_rows(rng, path, rows, separator):
    text = io.StringIO()
    text.write(rng.choice(["", "", "\ufeff", "Results of May\n\n"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])).writerows(rows)
    path.write_text(text.getvalue(), encoding="utf-8", newline="")


def format_set(members, style):
    if style == "braces" or not members or (style == "mixed" and len(members) > 1):
        return "{" + ", ".join(members) + "}"
    return ("|" if style == "mixed" else style).join(members)


def generate_table(rng, layout, pool, is_counted):
    """The rows of a random table, its elements, and for each source a mapping from sets to masses."""
    is_bitmask = layout.startswith("bitmask")
    elements = [str(n + 1) for n in range(rng.randint(2, 3))] if is_bitmask else rng.sample(pool, rng.randint(2, 4))
    subsets = [tuple(x for i, x in enumerate(elements) if mask >> i & 1) for mask in range(2 ** len(elements))]
    listed = subsets if is_bitmask else rng.sample(subsets[1:], rng.randint(2, min(5, len(subsets) - 1)))
    weights = []
    for _ in range(rng.randint(1 + (layout == "long"), 4)):
        units = Counter(rng.choices(listed[is_bitmask:], k=rng.choice([2, 4, 5, 10])))
        weights.append([units[subset] for subset in listed])
    decimal_mark, style = rng.choice(".,"), rng.choice(["braces", "mixed", "|", ","])
    cells = [[str(w if is_counted else w / sum(own)).replace(".", decimal_mark) for w in own] for own in weights]
    names, labels = rng.sample(pool, len(weights)), [format_set(subset, style) for subset in listed]
    named = [x for x in elements if any(x in subset for subset in listed)]
    if not is_bitmask and tuple(named) in listed and rng.random() < 0.5 and sum(map(len, listed)) >= 2 * len(named):
        others = {x for subset in listed if subset != tuple(named) for x in subset}
        labels[listed.index(tuple(named))] = "*" if others == set(named) else labels[listed.index(tuple(named))]
    if is_bitmask:
        rows = cells if rng.random() < 0.5 else [[f"m{i}", *own] for i, own in enumerate(cells)]
    elif layout == "long":
        header = rng.choice([["source", "set", "mass"], ["who", "what", "m"]])
        rows = [
            header,
            *([n, *pair] for n, own in zip(names, cells, strict=True) for pair in zip(labels, own, strict=True)),
        ]
        order = rng.sample(range(3), 3)
        rows = [[row[i] for i in order] for row in rows]
    else:
        corner = rng.choice([c for c in CORNERS if layout == "columns" or c not in ("set", "hypothesis")])
        if any(name[0].isdigit() for name in names):  # Under another corner, numbers are masses and not names.
            corner = "source"
        rows = [[corner, *labels], *([name, *own] for name, own in zip(names, cells, strict=True))]
    sources = [{frozenset(s): F(w, sum(own)) for s, w in zip(listed, own, strict=True) if w} for own in weights]
    return list(zip(*rows, strict=True)) if layout.endswith("columns") else rows, named, sources


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("pool", [ORDINARY_NAMES, ORDINARY_NAMES + AWKWARD_NAMES], ids=["ordinary", "awkward"])
def test_a_table_of_masses_reads_back_equal_or_is_refused(tmp_path, layout, pool, count=250):
    rng, path, read_count = random.Random(layout), tmp_path / "table.csv", 0
    for _ in range(count):
        rescale = rng.random() < 0.25
        rows, elements, expected = generate_table(rng, layout, pool, rescale)
        write_rows(rng, path, rows, rng.choice(",;\t"))
        for options in {}, {"layout": layout, "frame": Frame(elements)}:
            try:
                table = read_masses(path, rescale=rescale, **options)
            except SeparoidError as error:
                assert error.location.file == str(path)
                assert not (options and pool is ORDINARY_NAMES and layout != "long" and len(rows[0]) > 1), (
                    path.read_text()
                )
                continue
            actual = [{frozenset(labels): value for labels, value in m.items()} for m in table.sources.values()]
            assert (set(table.frame.labels), actual) == (set(elements), expected), path.read_text()
            read_count += not options
    assert read_count > count * (0.5 if pool is ORDINARY_NAMES else 0.3)


@pytest.mark.parametrize("pool", [ORDINARY_NAMES, ORDINARY_NAMES + AWKWARD_NAMES], ids=["ordinary", "awkward"])
def test_a_table_of_records_reads_back_equal_or_is_refused(tmp_path, pool, count=400):
    rng, path, read_count = random.Random(1), tmp_path / "records.csv", 0
    for _ in range(count):
        values, style = [rng.sample(pool, 3) for _ in "XY"], rng.choice(["braces", "mixed", "|", ","])
        records = [tuple(tuple(sorted(rng.sample(own, rng.choice([1, 1, 2])))) for own in values) for _ in range(12)]
        rows, count_column = [["X", "Y"], *([format_set(s, style) for s in record] for record in records)], None
        if rng.random() < 0.5:
            count_column, rows = "n", [[*row, 3 if index else "n"] for index, row in enumerate(rows)]
        write_rows(rng, path, rows, rng.choice(",;\t"))
        try:
            actual = read_records(path, columns=["X", "Y"], count=count_column).counts
        except SeparoidError:
            continue
        assert actual == Counter(records * (3 if count_column else 1)), path.read_text()
        read_count += 1
    assert read_count > count * (0.9 if pool is ORDINARY_NAMES else 0.2)

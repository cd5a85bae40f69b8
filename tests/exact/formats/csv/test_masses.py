from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact import Frame, LimitError, Mass, SeparoidError, SetPotential, dempster, read_masses

CLEAN = 'set,one,two\n"{Zoé, Max}",0.5,\n"{Max, Ida}",0.2,\n{Zoé},,0.6\n*,0.3,0.4\n'
SEMICOLONS = "set;one;two\n{Zoé, Max};0,5;\n{Max, Ida};0,2;\n{Zoé};;0,6\n*;0,3;0,4\n"
BARE = "set,one,two\nZoé|Max,0.5,0\nMax|Ida,0.2,0\nZoé,0,0.6\n*,0.3,0.4\n"
BITMASK = "0;0;0;5.0e-01;0;0;0.2;0.3\n0;0.6;0;0;0;0;0;0.4\n"
FRAME = Frame(["Zoé", "Max", "Ida"])
SOURCES = [
    Mass(FRAME, {("Zoé", "Max"): 0.5, ("Max", "Ida"): 0.2, FRAME.labels: 0.3}),
    Mass(FRAME, {"Zoé": 0.6, FRAME.labels: 0.4}),
]


@pytest.fixture(scope="module")
def write_table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def write_text(text):
        path.write_bytes(text.encode())
        return path

    return write_text


EQUIVALENT_TABLES = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bare names": BARE,
    "semicolons inside sets": BARE.replace("|", ";"),
    "byte-order mark and CRLF": "\ufeff" + SEMICOLONS.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n  \n"),
    "blank columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "titles": "Witnesses, 2020\nSecond draft, unchecked\n\n" + SEMICOLONS,
    "padded title": "Witnesses,,\nDetails,Values,\n" + CLEAN,
    "a year as the title": "2020,,\n" + BARE,
    "preamble": "sep=;\n# exported 2020-01-01; by hand\n" + SEMICOLONS,
    "fence": f"```csv\n{CLEAN}```\n",
    "no quotation marks": CLEAN.replace('"', ""),
    "decomposed accent": CLEAN.replace("{Zoé}", "{Zoe\u0301}"),
    "spaces": CLEAN.replace(", ", ",\u00a0").replace("0.", " 0.").replace("Ida", "\u200bIda"),
    "other numbers": CLEAN.replace("0.5", "1/2").replace("0.2,", "20 %,-").replace("0.6", '"0,6"'),
    "quoted names": CLEAN.replace("{Max, Ida}", "['Max', 'Ida']").replace("*", "Ω"),
    "blank corner": CLEAN.removeprefix("set"),
    "numbered sources and a blank corner": BARE.replace("set,one,two", ",1,2"),
    "numbered sources": BARE.replace("one,two", "0,1"),
    "units and totals": CLEAN.replace("two\n", "two\n,-,-\n") + "Total,1,1.0\n",
    "totals in German": SEMICOLONS + "Summe;1;1\n",
    "remarks": "".join(f"{line},seen\n" for line in CLEAN.splitlines()),
    "sets last": "one,two,set\n0.5,,Zoé|Max\n0.2,,Max|Ida\n,0.6,Zoé\n0.3,0.4,*\n",
    "a source a row": ";{Zoé, Max};{Max, Ida};{Zoé};*\none;0,5;0,2;;0,3\ntwo;;;0,6;0,4\n",
    "a source a row, unnamed": "{Zoé, Max};{Max, Ida};{Zoé};*\n0,5;0,2;;0,3\n;;0,6;0,4\n",
    "a source a row, bare": "source,Zoé|Max,Max|Ida,Zoé,*\none,0.5,0.2,,0.3\ntwo,,,0.6,0.4\n",
    "a source a row, named last": "Zoé|Max,Max|Ida,Zoé,*,who,remark\n0.5,0.2,,0.3,one,x\n,,0.6,0.4,two,y\n",
    "a full title above a blank row": "Author,Ann,Lee\n\n" + BARE,
    "titles with numbers": "Trial,3,\nThreshold,0.5,\n\n" + BARE,
    "a title wider than the table": "Author,Ann,Lee,Oslo\n" + "\n" + BARE,
    "a heading over the sources": ",Witness,Witness\n" + BARE,
    "footnotes": BARE + "Total,1,1\n\nSource: the lab\n* means any of them\n",
    "numbered rows": "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(BARE.splitlines())),
    "a column of totals": BARE.replace("two", "two,Total")
    .replace("0.4", "0.4,0.7")
    .replace("0.6", "0.6,0.6")
    .replace("0.5,0", "0.5,0,0.5")
    .replace("0.2,0", "0.2,0,0.2"),
    "per cent in the header": "set,one (%),two %\nZoé|Max,50,0\nMax|Ida,20,0\nZoé,0,60\n*,30,40\n",
    "Markdown": "| set | one | two |\n|---|---:|---:|\n"
    + SEMICOLONS.partition("\n")[2].replace(";", "|").replace("{", "|{").replace("*", "|*"),
    "spaces between cells": BARE.replace(",", "  "),
    "square brackets": CLEAN.replace('"', "").replace("{", "[").replace("}", "]"),
    "parentheses": CLEAN.replace("{Zoé}", "\"('Zoé',)\"").replace("{", "(").replace("}", ")"),
    "as a paper prints it": SEMICOLONS.replace("{", "m({").replace("}", "})").replace("*", "m(Θ)"),
    "as R prints it": SEMICOLONS.replace("{", "c(").replace("}", ")").replace("*", "{Ω}"),
    "LaTeX": SEMICOLONS.replace("{", r"$\{").replace("}", r"\}$").replace("*", r"$\Theta$"),
    "sources named as masses": BARE.replace("one,two", "m(1),m(2)"),
    "a title with a set in it": "Θ = {Zoé, Max, Ida}\n" + BARE,
    "a set twice": CLEAN.replace("*,0.3,0.4", "*,0.1,0.4\nΩ,0.2"),
    "one set and mass a row": "source,set,mass\none,Zoé|Max,0.5\none,Max|Ida,0.2\ntwo,Zoé,0.6\none,*,0.3\ntwo,*,0.4\n",
}


@pytest.mark.parametrize("name", EQUIVALENT_TABLES)
def test_a_table_as_people_save_it(write_table, name):
    table = read_masses(write_table(EQUIVALENT_TABLES[name]))
    assert (table.frame.labels, list(table.sources.values())) == (FRAME.labels, SOURCES)


@pytest.mark.parametrize("head", ["", "Masses\n\n", "0;1;2;3;4;5;6;7\n"])
@pytest.mark.parametrize("form", [{}, {".": ","}, {";": ","}, {";": "\t"}, {";": " "}, {"\n": ";\r\n"}])
def test_the_bitmask_layout(write_table, head, form):
    path = write_table((head + BITMASK).translate(str.maketrans(form)))
    layout = "bitmask-rows" if head.startswith("0") else None  # The numbering may also name eight elements.
    assert list(read_masses(path, frame=FRAME, layout=layout).sources.values()) == SOURCES
    assert next(iter(read_masses(path, layout=layout).sources.values()))[("1", "2")] == F(1, 2)


def test_print_rounding_is_rescaled_and_said_once(write_table):
    table = read_masses(write_table("0;3.333333333333333148e-01;6.666666666666666297e-01;0\n" * 50))
    assert all(type(m) is Mass for m in table.sources.values())
    assert len(table.notes) == 1 and "47 more" in table.notes[0]
    assert read_masses(write_table("s,m\na,0.3333\nb,0.3333\nc,0.3333\n")).sources["m"]["a"] == F(1, 3)


def test_rescaling_on_request(write_table):
    table = read_masses(write_table("s,m\na,30\nb,10\n"), rescale=True)
    assert (table.sources["m"]["a"], table.notes) == (F(3, 4), ("rescaled to total 1: m (total 40)",))
    with pytest.raises(SeparoidError, match="thousands"):
        read_masses(write_table("s;m\na;1,250\nb;750\n"), rescale=True)


def test_names_are_not_split_or_merged(write_table):
    table = read_masses(write_table("s,m\n1,0.2\n2,0.2\n12,0.3\n21,0.2\n{},0.1\nNew York,0\n{ab},0\n{a},0\n{b},0\n"))
    assert table.frame.labels == ("1", "2", "12", "21", "New York", "ab", "a", "b")
    assert type(table.sources["m"]) is SetPotential
    assert read_masses(write_table("s,m\na,0.25\nA,0.75\n"), frame=Frame(["A", "a", "x"])).sources["m"]["a"] == F(1, 4)


def test_names_with_spaces_and_markup(write_table):
    for text, names in [
        ("guilty,0.5\nnot guilty,0.5", ("guilty", "not guilty")),
        ("red wine,0.5\nwhite wine,0.5", ("red wine", "white wine")),
        ("York,0.5\n{York, New York},0.5", ("York", "New York")),
        ("[b]x[/b],0.5\n<i>,0.5", ("[b]x[/b]", "<i>")),
        ('0,0.5\n1,0.2\n"0,1",0.3', ("0", "1")),
        ("a,0.5\nA,0.5", ("a", "A")),
        ('"(0,10]",0.5\n"(10,20]",0.5', ("(0,10]", "(10,20]")),
    ]:
        assert read_masses(write_table("s,m\n" + text)).frame.labels == names


@pytest.mark.parametrize("cell", ["<a,b>", "⟨a, b⟩"])
def test_angle_brackets_do_not_become_part_of_two_names(write_table, cell):
    with pytest.raises(SeparoidError, match="is not a set"):
        read_masses(write_table(f"s;m\n{cell};0.5\na;0.5"))


@pytest.mark.parametrize("between", [" ", "+", "/", " or "])
def test_a_given_frame_tells_a_set_from_a_name(write_table, between):
    assert list(read_masses(write_table(BARE.replace("|", between)), frame=FRAME).sources.values()) == SOURCES


@pytest.mark.parametrize("heading", ["(X,Y)", "X,Y", "set of (X, Y)", "X × Y"])
def test_headings_that_name_variables(write_table, heading):
    assert read_masses(write_table(f"{heading};m\n(p,r);0.5\n(q,s);0.5\n")).frame == Frame.product(
        X=["p", "q"], Y=["r", "s"]
    )


def test_numbered_elements_beside_remarks(write_table):
    assert read_masses(write_table("s,m,remark\n1,0.5,seen\n2,0.5,heard\n")).frame.labels == ("1", "2")
    assert read_masses(write_table("s,m\n0,0.5\n1,0.5\n")).frame.labels == ("0", "1")


def test_a_given_frame_may_have_any_labels(write_table):
    assert read_masses(write_table("s,m\n{2},1\n"), frame=Frame([1, 2])).sources["m"][2] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table"),
        ("set,m\n", "no rows"),
        ("{a},0.5\n{b},0.5\n", "1:1: the table has no header"),
        ("a,0.5\nb,0.5\n", "no header"),
        ("s,m\na,0.7\nb,0.7\n", "1:2: the masses of 'm' total 1.4.*--rescale"),
        ("s,m\na,0.5\nb,0.4998\n", "total 0.9998"),
        ("s,m\na,3/2\nb,-1/2\n", "3:2: the mass -1/2 is negative"),
        ("set,m,n\na,1,\n", "'n' has no mass"),
        ("s,m,m\na,1,1\n", "two sources"),
        ("s,m,n\na,1,#DIV/0!\n", "2:3.*not a finite number"),
        ("s,m,n\na,1,NaN\n", "not a finite number"),
        ("s,m,n\na,1,≈0.5\nb,0,½\n", ":3: .*not a finite number"),
        ('s,m,remark\na,1,"seen\nb,1,\n', "2: a quotation mark"),
        ("s,m\na,0,5\nb,0,5\n", "decimal comma"),
        ("s,m\n{a,0.5\n{b},0.5\n", "2:1.*not a set"),
        ('s,m\n"{a,,b}",1\n', "no name"),
        ("s,m\n,0.5\nb,0.5\n", "2:1: the cell is empty"),
        ("s,m\nPeter,0.5\npeter,0.5\n", "3:1: .* letter case"),
        ("s,m\n1,0.5\n1.0,0.2\noak,0.3", "3:1: .* letter case or format"),
        ("s,m\n{a},0.5\n{a, b},0.2\n*,0.3\n", "4:1: . would equal .*--frame"),
        ("s,m,n,Mean\na,1,0,0.5\nb,0,1,0.5\n", "1:4: 'Mean' may be computed"),
        ("s,m,n\na,0.6,0.4\nb,0.4,0.6\n", "--layout columns.*--layout rows"),
        ("set,m,n\na,0.5,0.5\nb,0.2,0.8\n", "'m' total 0.7"),
        ("s,m,n\na,0.5,missing\nb,0.5,?\n", "2:3: 'missing' is not a finite number"),
        ("s,m\nLeer,0\na,0.5\nb,0.2\n*,0.3\n", "2:1: 'Leer' has no braces"),
        ("s,m\na,0.5\nb,0.5\nZusammen,1\n", "total 2"),
        ("s,m\na,0.5\nb,0.2\nab,0.3\n", r"write \{a, b\}"),
        ("s,m\n{a},0.5\n{a b},0.5\n", r"write \{a, b\}"),
        ("s,m\na,0.5\nTheta,0.5\n", "whole frame"),
        ("s,m\n{a},0.5\n*,0.5\nunchecked,\n", "4:1: 'unchecked' has no braces"),
        ("s,m\nred,0.5\nred+blue,0.5\n", r"write \{red, blue\}"),
        ("s,m\nred/blue,0.5\nblue,0.5\n", r"write \{red, blue\}"),
        ("s,m\nred or blue,0.5\ngreen,0.5\n", r"write \{red, blue\}"),
        ("s,m\na b,0.5\nb c,0.5\n", r"write \{a, b\}"),
        ("s,m\nab,0.5\nbc,0.5\n", r"write \{a, b\}"),
        ("s,m\na,0.5\nWhole frame,0.5\n", "3:1: .* is ambiguous"),
        ("s,m\n{a},0.5\n{b},0.2\nX,0.3\n", "4:1: 'X' has no braces"),
        ("s,m,n\na,1,0\na,b,0,1\n", "3:4: this cell is in a column with no name"),
        ("s,m\na,0.5\nb,0.5\n\ns,n\na,1\n", "5:2: 'n' is not a finite number"),
        ("s,m\na,0.5\nb,0.5\nTotal,0.9\n", "not the total"),
        ("s,m\n*,1\n", "names no element"),
        ('s,m\n"(a,b)",1\n', "heading"),
        ('"(X,Y)",m\n"{(a,b), (c)}",1\n', "one value for each"),
        ("set:m\na:1\nb:0\n", "no header over sets and masses"),
        ("m,n\n0.5,0.2\n0.5,0.8\n", "'row 2' total 0.7"),
        (",set,m\n0.5,{a},0.5\n0.5,{b},0.5\n", "1:1: add a name"),
        ("0;0.5;0.5\n", r"2\^n"),
        (";0.5;0.5;\n", "or of the empty set"),
        ("0;0.5;0.5;0\n0;1;0\n", "2:4.*cut short"),
        ("0;0.5;0.5;0\n0;0.5;0.9;0\n", "'row 2' total 1.4"),
    ],
)
def test_bad_tables(write_table, text, message):
    with pytest.raises(SeparoidError, match=message):
        read_masses(write_table(text))


def test_a_given_frame_must_fit(write_table):
    with pytest.raises(SeparoidError, match=r"3:1: 'Ida' is not in the frame.*did you mean Idas"):
        read_masses(write_table(CLEAN), frame=Frame(["Zoé", "Max", "Idas"]))
    with pytest.raises(SeparoidError, match="3 elements, but the frame has 2"):
        read_masses(write_table(BITMASK), frame=Frame(["a", "b"]))


@pytest.mark.parametrize("text", ["," * 3_000_000, "a," * 9000 + "\nb" * 9000, "s,m\na,1e99999999\n"], ids=range(3))
def test_limits(write_table, text):
    with pytest.raises(LimitError):
        read_masses(write_table(text))


def test_limits_on_what_a_small_file_would_grow_to(write_table):
    with pytest.raises(LimitError, match="common denominator"):
        read_masses(write_table("s,m\n" + "".join(f"a,1/{10**15 + n}\n" for n in range(4000))), rescale=True)
    names = ",".join(f"X{n}" for n in range(26))
    with pytest.raises(LimitError, match="column of sets"):
        read_masses(write_table(f"({names});m\n" + "".join(f"({','.join(x * 26)});1/200\n" for x in "ab" * 100)))


def test_the_shared_tables(shared):
    witnesses = dempster(*read_masses(shared / "data/witnesses.csv").sources.values())
    assert [value for _, value in witnesses.items()] == [F(6, 11), F(5, 22), F(1, 11), F(3, 22)]
    example = read_masses(shared / "data/factorization_example.csv")
    assert (example.frame.names, example.sources["m"][("q", "r", "b")]) == (("X", "Y", "Z"), F("0.13125"))


TUPLES = '"(X,Y)",m\n"{(p,r), (q,s)}",0.5\n*,0.5\n'
PIECES = [*'{}()[],;|\t\n\r"*#%/.-e01 \x00\u0301', "", "Total", "∅", "1e400"]


@settings(max_examples=600)
@given(
    text=st.sampled_from([CLEAN, SEMICOLONS, BARE, BITMASK, TUPLES, EQUIVALENT_TABLES["a source a row"]]),
    edits=st.lists(st.tuples(st.integers(0, 80), st.integers(0, 6), st.sampled_from(PIECES)), min_size=1, max_size=4),
    rescale=st.booleans(),
)
def test_a_mutated_table_gives_masses_or_a_clear_error(write_table, text, edits, rescale):
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        table = read_masses(write_table(text), rescale=rescale)
    except SeparoidError as error:
        assert error.location and error.location.file.endswith("table.csv")
    else:
        assert table.sources
        assert all(sum(m.masks().values()) == 1 and min(m.masks().values()) > 0 for m in table.sources.values())


def test_several_files_share_the_frame_of_all_their_elements(tmp_path):
    (tmp_path / "first.csv").write_text("set,m\n{guilty},0.1\n*,0.9\n")
    (tmp_path / "second.csv").write_text("source;{innocent};*\nm;0,2;0,8\nn;0;1\n")
    table = read_masses(tmp_path / "first.csv", tmp_path / "second.csv")
    assert (table.frame.labels, list(table.sources)) == (("guilty", "innocent"), ["first:m", "second:m", "n"])
    assert table.sources["first:m"].bel("guilty") == F(1, 10)
    with pytest.raises(SeparoidError, match="given twice"):
        read_masses(tmp_path / "first.csv", tmp_path / "." / "first.csv")


def test_a_given_frame_merges_only_the_spellings_that_it_does_not_tell_apart(write_table):
    assert (
        read_masses(write_table("s,m\nPeter,0.5\npeter,0.5\n"), frame=Frame(["Peter", "x"])).sources["m"]["Peter"] == 1
    )
    with pytest.raises(SeparoidError, match="does not tell apart"):
        read_masses(write_table("s,m\n{Peter, peter},1\n"), frame=Frame(["Peter", "x"]))

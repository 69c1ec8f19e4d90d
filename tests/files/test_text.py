"""Delimited text, written in many dialects and read back."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest

import anglewise as aw

LABELS = ["NA", "None", "nan", "01", "1", "café au lait", "=1+1", "oak", "ash"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return aw.read(path, **options)

    return read


@pytest.mark.parametrize("seed", range(300))
def test_any_dialect_reads_back(read, seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n_rows, width = pick(21, 40, 260), pick(2, 3, 12, 70)
    X = (rng.normal(size=(n_rows, width)) * pick(1, 1e-7, 900)).round(12)
    y = np.resize(LABELS, n_rows)
    delimiter, decimal = pick(",", ";", "\t", " "), pick(".", ".", ",")
    decimal = "." if delimiter == "," else decimal
    numeric = width > 8 and pick(True, False)
    names = [f"{900 + 2.5 * k}".replace(".", decimal) if numeric else f"µ{k}" for k in range(width)]
    header, place = pick(True, True, False), pick(0, width)
    rows = [[repr(value).replace(".", decimal) for value in row] for row in X.tolist()]
    rows = [[*row[:place], label, *row[place:]] for row, label in zip(rows, y, strict=True)]
    rows[:0] = [[*names[:place], pick("Class", "origin"), *names[place:]]] * header
    rows.insert(9, pick([], [""] * (width + 1) * (delimiter != " ")))
    rows[:0] = pick([], [], [["Spectra"], []])
    text = io.StringIO()
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    ending = pick("\n", "\r\n", "\r", delimiter + "\n")
    csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting).writerows(rows)
    content = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    data = read(pick(content, gzip.compress(content)))
    np.testing.assert_allclose(data.X, X, rtol=1e-11)
    assert data.y.tolist() == y.tolist()
    assert data.feature_names == (names if header else None)


@pytest.mark.parametrize(
    "content",
    [
        "a, b, label\n1.5, 2, x\n3, 4, y\n",
        " a ,b , label\n 1.5 , 2 ,x \n3,4, y\n\n\n",
        "a     b  label\n  1.5   2  x\n3\t4 y\n",
        ",a,b,label\n0,1.5,2,x\n1,3,4,y\n",
        '"a" "b" "label"\n"1" 1.5 2 "x"\n"2" 3 4 "y"\n',
        "sep=;\na;b;label\n1,5;2;x\n3;4;y\n",
        "Instrument,FTIR\nResolution,4\n\na,b,label\n1.5,2,x\n3,4,y\n",
        ",,,\n,a,b,label\n,1.5,2,x\n,3,4,y\n",
        'a,b,label\n"1,5",2,x\n3,4,y',
        "a,b,label\nmg,mg,\n1.5,2,x\n3,4,y\n",
        "# a b label\n1.5 2 x\n3 4 y\n",
        "# Written on Monday by a script\n# a,b,label\n1.5,2,x\n3,4,y\n",
        "# Written on Monday by a script\n# a b label\n1.5 2 x\n3 4 y\n",
        "name,a,b,label\ns1,1.5,2,x\ns2,3,4,y\n",
    ],
)
def test_untidy_tables_give_the_tidy_result(read, content):
    data = read(content)
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5, 2], [3, 4]], ["x", "y"])
    assert data.feature_names == ["a", "b"]


def test_samples_in_columns_under_several_header_rows(read):
    X, axis = np.random.default_rng(0).random((6, 12)).round(3), 900 + 2 * np.arange(12)
    lines = ["Export", "Sample,1,1,2,2,3,3", "Origin,GR,GR,IT,IT,GR,GR"]
    lines += [",".join(map(str, [place, *column])) for place, column in zip(axis, X.T, strict=True)]
    data = read("\n".join(lines), group="sample")
    np.testing.assert_allclose(data.X, X)
    assert data.y.tolist() == ["GR", "GR", "IT", "IT", "GR", "GR"]
    assert data.groups.tolist() == list("112233")


def test_the_default_header_of_pandas_is_no_row(read):
    frame = pd.DataFrame(np.random.default_rng(0).random((6, 3))).assign(label=[1, 2] * 3)
    data = read(frame.to_csv(index=False))
    assert (data.X.shape, data.y.tolist()) == ((6, 3), [1, 2] * 3)


TABLE = "a,b,label\n" + "1,2,x\n3,4,y\n" * 150


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE + "5,n/a,x\n", r'data.csv, row 302, column "b": "n/a" is not a number'),
        ("Title\n\n" + TABLE + "\n,6,x\n", 'row 305, column "a": the cell is empty'),
        (TABLE + "5,inf,x\n", '"inf" is not a number'),
        (TABLE + "5,6,x,7\n", "row 302 has more cells"),
        (TABLE + "5,6,x,,,,,7\n", "line 302"),
        (TABLE + "5", 'row 302, column "b"'),
        ("a,b,label\nlow,low,y\n1,2,x\n3,4,y\n", '"low" is not a number'),
        ("a;b;label\n12%;2;x\n13%;4;y\n", '"12%" is not a number'),
        ("a;b;label\n1,234;2;x\n987;4;y\n", "decimal comma or a thousands separator"),
        ("a,kind,site\n1,x,p\n2,y,p\n3,x,q\n", 'candidates are .*"kind", "site"'),
        ("a,b\n1.5,2.5\n3.5,4.5\n", "no column looks like a label"),
        ("a,b,label\n", "no rows of data"),
        ("", "it is empty"),
        ("\n \n", "it is empty"),
        (gzip.compress(TABLE.encode())[:-9], "damaged"),
        (bytes(range(256)), "it is not.* text"),
        ((TABLE * 60 + "5,6,é").encode("cp1252"), "--encoding"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("footer", ["600,900,", "600,900,Total", "2,3,Mean\n1,1,SD"])
def test_a_spreadsheets_totals_are_left_out(read, footer):
    data = read(TABLE + footer)
    assert (len(data.X), set(data.y)) == (300, {"x", "y"})
    assert "sum up the others" in data.notes[0]


def test_columns_of_one_name_are_numbered(read):
    data = read("a,a,label\n1,2,x\n3,4,y\n")
    assert data.feature_names == ["a", "a (2)"]
    assert "share a name" in data.notes[0]


def test_incomplete_rows_can_be_left_out_and_are_counted(read):
    data = read(TABLE + "5,,x\n?,6,y\n", drop_incomplete=True)
    assert len(data.X) == len(data.y) == 300
    assert "Left out 2 incomplete row(s)." in data.notes


def test_labels_that_differ_by_case_or_spaces_stay_apart_with_a_warning(read):
    with pytest.warns(UserWarning, match='"X", "x", "x " differ only by'):
        assert set(read(TABLE + "1,2,X\n1,2,x \n").y) == {"x", "X", "x ", "y"}


def test_identifiers_get_a_warning(read):
    rows = [f"{k + 100},{k % 7}.5,{'xy'[k // 10]},s{k}" for k in range(20)]
    content = "\n".join(["serial,a,label,name", *rows])
    with pytest.warns(UserWarning, match='"serial" looks like a row number'):
        read(content)
    with pytest.warns(UserWarning, match='labels in "name" occur only once'):
        read(content, label="name", ignore=["serial"])


@pytest.mark.parametrize(
    ("header", "columns", "expected"),
    [
        ("1800,1700.5,1600,1500", "1550:1750", ["1700.5", "1600"]),
        ("1800,1700.5,1600,1500", ":1600", ["1600", "1500"]),
        ("C4:0,C6:0,C8:0,C10:0", "C6:0:C8:0", ["C6:0", "C8:0"]),
    ],
)
def test_a_range_of_columns(read, header, columns, expected):
    data = read(f"label,{header}\nx,1,5,3,4\ny,5,9,7,8\n", columns=columns)
    assert data.feature_names == expected


def test_labels_in_a_file_of_their_own(read, tmp_path):
    labels = tmp_path / "labels.txt"
    for text in ("red wine\nNA\n", "kind\nred wine\n\nNA", "red wine,NA"):
        labels.write_text(text)
        assert read("1.5,2\n3,4\n", labels=labels).y.tolist() == ["red wine", "NA"]
    with pytest.raises(ValueError, match="2 labels, but the data have 3 rows"):
        read("1.5,2\n3,4\n5,1\n", labels=labels)


def test_text_past_the_limit_is_refused(read):
    with pytest.raises(ValueError, match="--max-gb"):
        read(TABLE, max_gb=1e-6)
    with pytest.raises(ValueError, match="longer than"):
        read(gzip.compress(b"1," * 2**24))

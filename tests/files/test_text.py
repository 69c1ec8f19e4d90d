"""Delimited text, written in many dialects and read back."""

import gzip

import numpy as np
import pandas as pd
import pytest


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
        "a\tb\tlabel\ns.1\t1.5\t2\tx\ns.2\t3\t4\ty\n",
        "a b label\n1,5 2,0 x\n3,0 4,0 y\n",
        "note,a,b,label\np;q,1.5,2,x\nr;s,3,4,y\n",
        "note;a;b;label\np, q, r;1,5;2;x\ns, t, u;3;4;y\n",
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
        ((TABLE * 120 + "5,6,é").encode("cp1252"), "--encoding"),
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


def test_identifiers_are_no_feature_and_no_likely_label(read):
    rows = [f"{k + 100},{k % 7}.5,{'xy'[k // 10]},s{k}" for k in range(20)]
    content = "\n".join(["serial,a,label,name", *rows])
    assert read(content).feature_names == ["a"]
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


def test_a_late_line_past_the_limit_is_refused_before_it_is_gathered(read):
    content = (TABLE + "1" * (2**24 + 1)).encode()
    for stored in (content, gzip.compress(content, 1)):
        with pytest.raises(ValueError, match="csv: line 302 is longer than"):
            read(stored)


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_a_mark_that_may_part_thousands_names_both_readings(read, mark, other):
    content = f"a;b;label\n900;7;x\n1{mark}000;8;y\n12{mark}500;9;x\n"
    with pytest.raises(ValueError, match=f'as 1, add --decimal "{mark}"; .* as 1000, .* "{other}"'):
        read(content)
    assert read(content, decimal=mark).X[:, 0].tolist() == [900, 1, 12.5]
    assert read(content, decimal=other).X[:, 0].tolist() == [900, 1000, 12500]


def test_a_stray_mark_is_no_thousands_separator(read):
    with pytest.raises(ValueError, match=r'"1\.250" is not a number'):
        read("a;b;label\n1,5;2,5;x\n1.250;4;y\n")
    with pytest.raises(ValueError, match=r'"2\.5" is not a number'):
        read("a;b;label\n1,5;2.5;x\n1.250;4;y\n", decimal=",")


def test_a_quote_that_is_never_closed_is_named(read):
    with pytest.raises(ValueError, match="row 302 opens a quote"):
        read(TABLE + '5,6,"x\n7,8,y\n')


def test_a_separator_can_be_named(read):
    assert read("a:b:label\n1:2:x\n3:4:y\n", separator=":").X.tolist() == [[1, 2], [3, 4]]


def test_control_characters_in_labels_are_text(read):
    assert read("a,label\n1,\x1b[31mx\n2,y\x07\n").y.tolist() == ["\x1b[31mx", "y\x07"]


def test_several_ranges_of_columns(read):
    content = "label,900,910,920,930,940\nx,1,5,3,4,2\ny,5,9,7,8,1\n"
    assert read(content, columns=["930:", "900:910"]).X.tolist() == [[1, 5, 4, 2], [5, 9, 8, 1]]


def test_gaps_are_let_through_for_an_imputer_but_other_text_is_not(read):
    data = read(TABLE + "5,,x\nNA,6,y\n", impute=True)
    np.testing.assert_array_equal(data.X[-2:], [[5, np.nan], [np.nan, 6]])
    assert data.notes == ["2 missing cell(s) are filled from the training rows."]
    with pytest.raises(ValueError, match=r'"<0\.1" is not a number'):
        read(TABLE + "5,<0.1,x\n", impute=True)
    with pytest.raises(ValueError, match="row 302: 2 of its 2 values are missing"):
        read(TABLE + ",,x\n", impute=True)
    assert len(read(TABLE + ",,x\n5,,x\n", impute=True, drop_incomplete=True).X) == 301


def test_dropping_rows_names_a_class_that_it_empties(read):
    with pytest.warns(UserWarning, match='left of the class.* "z".*--impute'):
        read(TABLE + "5,,z\n", drop_incomplete=True)


def test_text_that_starts_as_ascii_is_utf_8(read):
    data = read(TABLE + "1.25,2.5,oil\n" * 6000 + "5,6,Öl\n")
    assert (data.y[-1], data.notes) == ("Öl", [])


@pytest.mark.parametrize("labels", [["True", "false"], ["x", "01"]])
def test_labels_stay_as_typed_where_pandas_would_convert_them(read, labels):
    data = read("a,label\n" + "".join(f"0.5,{label}\n" * 300_000 for label in labels))
    assert pd.unique(data.y).tolist() == labels

import numpy as np
import openpyxl
import pytest
from odf import opendocument, table, text

import anglewise as aw

X = np.random.default_rng(0).random((6, 9)).round(3)
LABELS = list("aaabbc")
AXIS = list(range(900, 990, 10))


def workbook(path, rows, *merges):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
    for merge in merges:
        book.active.merge_cells(merge)
    book.save(path)
    return path


def body():
    return [[label, *row] for label, row in zip(LABELS, X.tolist(), strict=True)]


def check(data):
    np.testing.assert_allclose(data.X, X)
    assert data.y.tolist() == LABELS


def test_every_row_of_a_merge_has_its_label_and_a_title_stays_a_title(tmp_path):
    rows = [["Oils"], ["label", *AXIS], *body()]
    check(aw.read(workbook(tmp_path / "a.xlsx", rows, "A1:J1", "A3:A5", "A6:A7")))


def test_a_header_that_is_merged_over_two_rows_is_no_sample(tmp_path):
    tall = [f"{column}1:{column}2" for column in "ABCDEFGHIJ"]
    check(aw.read(workbook(tmp_path / "a.xlsx", [["label", *AXIS], [], *body()], *tall)))


def test_a_row_of_units_does_not_become_the_header(tmp_path):
    rows = [["label", *"abcdefghi"], [None, *(f"unit{k}" for k in range(9))], *body()]
    data = aw.read(workbook(tmp_path / "a.xlsx", rows, "A1:A2"), drop_incomplete=True)
    check(data)
    assert data.feature_names == list("abcdefghi")


def test_labels_merged_across_samples_in_columns(tmp_path):
    rows = zip(["label", *AXIS], *body(), strict=True)
    check(aw.read(workbook(tmp_path / "a.xlsx", rows, "B1:D1", "E1:F1"), samples_in="columns"))


def test_a_file_of_labels_that_ends_in_a_merge(tmp_path):
    np.save(tmp_path / "X.npy", X)
    labels = workbook(tmp_path / "y.xlsx", "aaabbb", "A1:A3", "A4:A6")
    assert aw.read(tmp_path / "X.npy", labels=labels).y.tolist() == list("aaabbb")


def test_a_merge_down_a_whole_column_counts_towards_the_limit(tmp_path):
    with pytest.raises(ValueError, match="over the limit"):
        aw.read(workbook(tmp_path / "y.xlsx", "a", "A1:A2000"), max_gb=1e-4)


def test_merges_in_opendocument(tmp_path):
    book = opendocument.OpenDocumentSpreadsheet()
    for name, spans in (("other", {1: 6}), ("oils", {1: 3, 4: 2})):
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        sheet.addElement(gap := table.TableRow(numberrowsrepeated=2))
        gap.addElement(table.TableCell())
        covered = {top + k for top, span in spans.items() for k in range(1, span)}
        for place, values in enumerate([["label", *"abcdefghi"], *body()]):
            sheet.addElement(row := table.TableRow())
            row.addElement(table.TableCell(numbercolumnsrepeated=2))
            for column, value in enumerate(values):
                if column == 0 and place in covered:
                    row.addElement(table.CoveredTableCell())
                    continue
                span = spans.get(place, 1) if column == 0 else 1
                row.addElement(cell := table.TableCell(valuetype="string", numberrowsspanned=span))
                cell.addElement(text.P(text=str(value)))
    book.save(tmp_path / "a.ods")
    check(aw.read(tmp_path / "a.ods", sheet="oils"))

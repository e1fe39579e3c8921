"""Formulas, merged cells and hidden sheets come to no harm."""

import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from wideimpute import WideImputer, write_table
from wideimpute.errors import InputError
from wideimpute.files import read_table
from wideimpute.files.writing import check_output

ROWS = [
    ["id", "a", "b", "rare"],
    ["s1", 1.5, None, 1.5],
    ["s2", 2.5, 1.5],
    ["s3", None, 2.5],
    ["s4", 4.5, 3.5],
    ["s5", 5.5, 4.5],
]


@pytest.fixture
def built(tmp_path):
    """Return a function that saves the rows as a workbook, after a change to its sheet."""

    def build(change=lambda sheet: None):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            sheet = book.add_worksheet("Data")
            for number, row in enumerate(ROWS):
                sheet.write_row(number, 0, row)
            change(sheet)
        return tmp_path / "book.xlsx"

    return build


def repacked(path, rename=str, replacements=()):
    with zipfile.ZipFile(path) as package:
        parts = {rename(name): package.read(name).decode() for name in package.namelist()}
    with zipfile.ZipFile(path, "w") as package:
        for name, content in parts.items():
            for old, new in replacements:
                content = content.replace(old, new)
            package.writestr(name, content)
    return path


def test_a_formula_without_a_result_is_no_gap(built, refilled):
    book = openpyxl.load_workbook(path := built())
    book.active["B4"] = "=100*2.5"
    book.save(path)
    with pytest.raises(InputError, match="cell B4 of sheet 'Data' holds a formula without a stored result"):
        read_table(path)
    assert openpyxl.load_workbook(refilled(path, exclude="a")).active["B4"].value == "=100*2.5"


def test_a_formula_whose_result_is_the_empty_text_is_a_gap(built, refilled):
    path = built(lambda sheet: sheet.write_formula("B4", '=""', None, "EMPTY"))
    assert openpyxl.load_workbook(refilled(repacked(path, str, [("EMPTY", "")]))).active["B4"].value == 9.25


def test_filling_the_first_cell_of_a_shared_formula_keeps_the_others(built, refilled):
    def formulas(sheet):
        sheet.write_formula("C2", "=FIRST", None, "#N/A")
        sheet.write_formula("C3", "=REST", None, 1.5)
        sheet.write_formula("C5", "=REST", None, 3.5)

    formula = "LOG10(B2)+$B$2*B$2+SUM($B2:B3,B:B,2:2)+LEN(\"B2\")+'Q1 B2'!B2+Q1!B2"
    shared = [
        ("<f>FIRST</f>", f'<f t="shared" ref="C2:C5" si="0">{formula}</f>'),
        ("<f>REST</f>", '<f t="shared" si="0"/>'),
    ]
    output = refilled(repacked(built(formulas), str, shared))
    sheet = openpyxl.load_workbook(output).active
    assert sheet["C2"].value == 9.25
    assert sheet["C5"].value == "=LOG10(B5)+$B$2*B$2+SUM($B5:B6,B:B,5:5)+LEN(\"B2\")+'Q1 B2'!B5+Q1!B5"
    assert read_table(output).values[:, 1].tolist() == [9.25, 1.5, 2.5, 3.5, 4.5]


def array_formula(sheet):
    sheet.write_array_formula("B3:B4", "{=C3:C4}", None, 2.5)
    sheet.write_string("B4", "#N/A")


def merge(sheet):
    sheet.merge_range("B3:B4", 2.5)


@pytest.mark.parametrize(("change", "cause"), [(array_formula, "an array formula"), (merge, "a merged cell")])
def test_a_fill_that_would_not_last_is_refused_before_the_work(built, refilled, tmp_path, change, cause):
    path = built(change)
    with pytest.raises(InputError, match=f"B4 of sheet 'Data' is a gap under {cause}"):
        check_output(read_table(path), tmp_path / "out.xlsx")
    with pytest.raises(InputError, match=cause):
        refilled(path)
    assert "s3,9.25" in refilled(path, "out.csv").read_text()


@pytest.mark.parametrize("settings", ["", '<calcPr calcId="1"/>', '<calcPr fullCalcOnLoad="0"/>'])
def test_formulas_are_recalculated_when_the_filled_workbook_opens(built, refilled, settings):
    path = built(
        lambda sheet: sheet.write_formula("A9", "=T(SUM(B2:B6))", None, "some note of several words")
    )
    output = refilled(repacked(path, str, [('<calcPr calcId="124519" fullCalcOnLoad="1"/>', settings)]))
    with zipfile.ZipFile(output) as package:
        workbook = package.read("xl/workbook.xml").decode()
    assert workbook.count("fullCalcOnLoad") == workbook.count('</sheets><calcPr fullCalcOnLoad="1"') == 1


def test_hidden_sheets_stay_hidden_when_a_workbook_is_rewritten(built, refilled):
    book = openpyxl.load_workbook(path := built())
    book.create_sheet("Key", 0).sheet_state = "hidden"
    book.create_sheet("Secret").sheet_state = "veryHidden"
    book.active = 1
    book.save(path)
    filled = openpyxl.load_workbook(refilled(path, drop_sparse=True))
    assert [sheet.sheet_state for sheet in filled] == ["hidden", "visible", "veryHidden"]
    assert filled.active.title == "Data"


@pytest.mark.parametrize("part", ["sheet1.xml", "workbook.xml", "worksheets"])
def test_the_parts_of_a_workbook_may_be_named_in_any_case(built, refilled, part):
    path = repacked(built(), lambda name: name.replace(part, part.capitalize()))
    assert not read_table(refilled(path)).gaps.any()


@pytest.mark.filterwarnings("ignore:columns")
def test_an_added_feature_overwrites_no_formula(built, tmp_path):
    book = openpyxl.load_workbook(path := built())
    book.active["E3"] = "=B3+C3"
    book.save(path)
    imputer = WideImputer("mean").fit(pd.DataFrame({"a": [1.5], "b": [1.5], "new": [1.5]}))
    with pytest.raises(InputError, match=r"cell E3 .* formula"):
        write_table(imputer.transform(read_table(path)), tmp_path / "out.xlsx")


def test_typed_numbers_hold_beside_text_with_a_decimal_comma(tmp_path):
    sheets = {
        "table": [
            [None, "dose", 1.125, 2.5, 0.5],
            [None, "visits", "1,2", "1", "2"],
            ["gene", "kind", "s1", "s2", "s3"],
            ["a", "x", 1.5, "ND", 3.5],
            ["b", "y", 2.5, 3.5, 4.5],
        ],
        "design": [["id", "bmi", "seen"], ["s1", 23.5, "1,2"], ["s2", 21.125, "x"], ["s3", 30, "y"]],
        "limits": [["feature", "limit"], ["a", 1.125], ["b", "0,5"]],
    }
    paths = [tmp_path / f"{name}.xlsx" for name in sheets]
    for path, rows in zip(paths, sheets.values(), strict=True):
        pd.DataFrame(rows).to_excel(path, header=False, index=False)
    table = read_table(paths[0], annotations=paths[1], limits=paths[2], samples_in="columns", min_observed=0)
    assert table.annotations["dose"].tolist() == [1.125, 2.5, 0.5]
    assert table.annotations["bmi"].tolist() == [23.5, 21.125, 30]
    assert table.limits[1, 0] == 1.125


def test_a_rewritten_workbook_keeps_the_text_that_is_not_filled(tmp_path, refilled):
    pd.DataFrame([*ROWS, ["QC", "NA", 1.5]]).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    assert openpyxl.load_workbook(refilled(tmp_path / "t.xlsx", drop_sparse=True)).active["B7"].value == "NA"

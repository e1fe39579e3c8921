"""Delimited text as people save it."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wideimpute.errors import InputError
from wideimpute.files import read_table, size
from wideimpute.files.formats.decoding import find_separator

ROWS = [
    ["id", "site", "Größe", "b", "count"],
    ["007", "Köln", "1.50", "-2.25", "12"],
    ["008", "New York", "", "3.5", "40"],
    ["009", "Köln", "2.75", "1e-3", ""],
    ["010", "Oslo", "1250.5", "", "7"],
    ["011", "Oslo", "4.25", "0.5", "9"],
]
VALUES = [[1.5, -2.25, 12], [np.nan, 3.5, 40], [2.75, 0.001, np.nan], [1250.5, np.nan, 7], [4.25, 0.5, 9]]


def text(rows=ROWS, separator=",", end="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def comma(cell):
    return cell.replace(".", ",")


SAVED_AS = {
    "semicolons": text(separator=";", cell=comma),
    "quoted decimal commas": text(cell=lambda cell: f'"{comma(cell)}"'),
    "tabs": text(separator="\t"),
    "tabs with decimal commas": text(separator="\t", cell=comma),
    "bars": text(separator="|"),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "no final line end": text()[:-1],
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text(separator="\t", end="\r\n").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + text()).encode("utf-16-be"),
    "Windows-1252": text().encode("cp1252"),
    "titles": "Study 12, plasma\n\nExported,2024-01-31,,,\n" + text(),
    "sep line": "sep=;\n" + text(separator=";"),
    "blank rows": text([*ROWS[:3], [], [""] * 5, *ROWS[3:], [""] * 5]),
    "footnote": text() + "\nValues are in mmol/L,,,,\n",
    "totals": text([*ROWS, ["Total", "", "1259", "1.751", "68"]]),
    "units": text([ROWS[0], ["", "", "cm", "mg/L", "n"], *ROWS[1:]]),
    "padding": text(cell=lambda cell: f" {cell} "),
    "trailing separator": text(end=",\n"),
    "R's short header": text([ROWS[0][1:], *ROWS[1:]]),
    "thousands": text().replace("1250.5", '"1,250.5"'),
    "typographic minus": text().replace("-2.25", "−2.25"),
    **{
        mark: text(cell=lambda cell, mark=mark: cell or mark)
        for mark in ["NA", "N/A", "NaN", "null", "?", ".", "-", "#N/A"]
    },
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, refilled, content):
    table = read_table(saved(content))
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.columns == ("Größe", "b", "count")
    assert table.samples == ("007", "008", "009", "010", "011")
    assert table.integer.tolist() == [False, False, True]
    filled = np.where(np.isnan(VALUES), [9.25, 9.25, 9], VALUES)
    np.testing.assert_array_equal(read_table(refilled(saved(content))).values, filled)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_only_the_gaps_change(saved, refilled, encoding):
    form = 'Title\r\n"id";a;a;note\r\n'
    form += '007; 1,50 ;{};"é; ""x""\r\ny"\r\n\r\n8;{};2,0;=1+1\r\n9;3,0;4,5;\r\n10;1,0;1,5;z'
    output = refilled(saved(form.format("NA", ""), encoding=encoding))
    assert output.read_bytes() == form.format("9,25", "9,25").encode(encoding)


@given(
    st.lists(st.lists(st.none() | st.floats(-1e12, 1e12), min_size=3, max_size=3), min_size=1, max_size=6),
    st.sampled_from([",", ";", "\t"]),
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8),
)
def test_observed_text_is_never_changed(saved, refilled, cells, separator, note):
    def content(gap):
        quoted = '"x' + note.replace('"', '""') + '"'
        rows = [
            [f"s{n}", quoted, "0.5", *(gap if x is None else repr(x) for x in row)]
            for n, row in enumerate(cells)
        ]
        return text([["id", "note", *"abcd"], *rows], separator)

    assert refilled(saved(content("NA")), min_observed=0).read_bytes() == content("9.25").encode()


def test_gzip_in_and_out(saved, refilled):
    output = refilled(saved(gzip.compress(text().encode()), "table.csv.gz"))
    assert gzip.decompress(output.read_bytes()) == refilled(saved(text())).read_bytes()


def test_one_column_has_blank_lines_for_gaps(saved, refilled):
    assert refilled(saved('value\n1.5\n\n2.5\n""\n3.5\n')).read_text() == "value\n1.5\n9.25\n2.5\n9.25\n3.5\n"


def test_underscores_make_a_name_not_a_number(saved):
    assert read_table(saved("well name,a\n1_1,1.5\n1_2,2.5\n2_1,3.5\n")).columns == ("a",)


def test_a_doubtful_comma_needs_the_option(saved):
    path = saved("a\tb\n1,250\t2,500\n3,125\t4\n", "table.tsv")
    with pytest.raises(InputError, match="decimal="):
        read_table(path)
    assert read_table(path, decimal=",").values[0, 0] == 1.25
    assert read_table(path, decimal=".").values[0, 0] == 1250
    assert read_table(saved("a;b\n1,250;2,500\n3,125;4,000\n")).values[0, 0] == 1.25


def test_a_first_row_of_numbers_needs_the_option(saved):
    path = saved("5.5,1,7\n2.5,?,3\n1.5,4,8\n2.5,6,1\n")
    with pytest.raises(InputError, match="header=False"):
        read_table(path)
    assert read_table(path, header=False, target=3).shape == (4, 2)
    assert read_table(path, header=True, min_observed=0).columns == ("5.5", "1", "7")


def test_wavelengths_are_names(saved):
    table = read_table(saved("400,402,404,406,408\n.1,.2,.3,.4,.3\n.2,.1,.5,.2,.1\n"))
    assert table.columns == ("400", "402", "404", "406", "408")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text().replace("2.75", "oops"), "row 4, column 'Größe': 'oops' is not a number"),
        (text().replace("3.5", "-Inf"), "row 3, column 'b': '-Inf' is infinite"),
        (text().replace("3.5", "1e999"), "row 3, column 'b': '1e999' is infinite"),
        (text().replace("3.5", '"3,5"'), "row 3, column 'b'.*decimal="),
        (text().replace("3.5", "3,5"), "row 3 has 6 cells"),
        (text()[:-7], "row 6 has 3 cells"),
        (text().replace("Oslo", '"Oslo', 1), "quote that opens in line 5"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        (",,\n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\nz,w\n", "no numeric features"),
        (bytes(range(256)), "not a table"),
    ],
)
def test_bad_input_is_named_in_one_line(saved, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_table(saved(content))
    assert "table.csv" in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.h5ad", "t.csv.gz", "t.ods"])
def test_a_damaged_file_is_named(saved, name):
    with pytest.raises(InputError, match=f"cannot read .*{name}"):
        read_table(saved(gzip.compress(text().encode())[:40], name))


@given(st.text('ab1.,;\t\n"<- ', max_size=60))
def test_any_text_is_read_or_refused(saved, refilled, content):
    try:
        assert refilled(saved(content)).exists()
    except InputError as error:
        assert "table.csv" in str(error)  # noqa: PT017


def test_limits_on_size_cover_compressed_and_ragged_input(saved, monkeypatch):
    monkeypatch.setattr(size, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="limit"):
        read_table(saved(gzip.compress(b"1,2\n" * 30_000), "table.csv.gz"))
    with pytest.raises(InputError, match="limit"):
        read_table(saved("a," * 20_000 + "\n" * 20_000))


@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("second", ['small"', "small"])
def test_a_stray_quote_in_tab_separated_text_is_a_character(saved, refilled, column, second):
    rows = [list(row) for row in ROWS]
    rows[2][column], rows[4][column] = '"big', second
    path = saved(text(rows, "\t"), "table.tsv")
    np.testing.assert_array_equal(read_table(path).values, VALUES)
    assert refilled(path).read_text().splitlines()[2] == "\t".join([*rows[2][:2], "9.25", "3.5", "40"])


def test_stray_quotes_that_would_swallow_rows_of_a_csv_are_refused(saved):
    with pytest.raises(InputError, match="quotes in lines 3 and 5"):
        read_table(saved(text().replace("New York", '"big').replace("Oslo", 'small"', 1)))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_very_long_quoted_cell_is_read_and_leaves_the_csv_module_alone(saved, refilled, separator):
    content = text(separator=separator).replace("New York", '"' + "x" * 200_000 + '"')
    assert "9.25" in refilled(saved(content)).read_text()
    assert csv.field_size_limit() == 131_072


@pytest.mark.parametrize("name", ["k__A;p__B;c__C", "sp|P1|X_HUMAN", "5'-AMP, 3'-GMP", "a b c"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_marks_within_names_are_not_the_separator(saved, name, separator):
    cell = f'"{name}"' if separator in name else name
    rows = [["id", *"abcde"], *([cell, *(f"{n}.{m}5" for m in range(5))] for n in range(6))]
    assert read_table(saved(text(rows, separator))).shape == (6, 5)


@pytest.mark.parametrize("name", ["µ", "Größe", "é", "°C", "IL-1β", "血糖"])
@pytest.mark.parametrize("rows", [3, 3000])
def test_one_rare_letter_among_numbers_is_decoded(saved, name, rows):
    content = f"{name},b\n" + "-1.5,-.25e-3\n" * rows
    for encoding in ["utf-8", "utf-16", *(["cp1252"] if max(name) < "Ā" else [])]:
        assert read_table(saved(content, encoding=encoding)).columns == (name, "b")


@pytest.mark.parametrize(
    ("name", "format_"),
    [("spss.sav", "SPSS"), ("r.rds", "RDS"), ("r.RData", "R workspace"), ("s.dta", "Stata")],
)
def test_a_statistics_package_s_file_is_refused_with_the_way_out(saved, name, format_):
    with pytest.raises(InputError, match=f"{format_}.*export .*as CSV"):
        read_table(saved(b"\x1f\x8b\x00\x00", name))


@pytest.mark.parametrize(("separator", "name"), [(",", "P1;P2;P3"), ("\t", "sp|P1|A_HUMAN"), (";", "a b c")])
@pytest.mark.parametrize("width", [3, 4000])
def test_marks_in_names_are_not_the_separator(separator, name, width):
    rows = [["id", *(f"m {column}" for column in range(width))], *[[name, *["1.5"] * width]] * 5]
    assert find_separator([separator.join(row) + "\n" for row in rows], Path("t.txt"), None) == separator


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_the_files_own_text_gains_no_apostrophe(saved, refilled, name):
    path = saved("id,arm,a\ns1,-Dox_1,1.5\ns2,,2.5\ns3,-Dox_1,3.5\ns4,-Dox_1,4.5\n")
    assert (
        pd.read_csv(refilled(path, name, categorical="arm"), sep=None, engine="python")["arm"]
        .eq("-Dox_1")
        .all()
    )

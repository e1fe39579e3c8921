"""Numbers that stand for gaps, and files read for a fitted imputer."""

from types import SimpleNamespace

import numpy as np
import pytest

from wideimpute.errors import InputError
from wideimpute.files import read_table
from wideimpute.files.reading import ReadingWarning


def column(*cells):
    return "id,a\n" + "".join(f"s{number},{cell}\n" for number, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("code", "others"),
    [
        (-999, [1500.5, 2100.5, 1800.5]),
        (-9999, [-0.5, 1.2, 0.3]),
        (-99, [41, 57, 63]),
        (-1, [41.5, 57.5, 63.5, -1]),
        (9999, [4.5, 5.5, 6.5, 9999]),
    ],
)
def test_a_code_for_gaps_stops_the_run_until_the_user_decides(saved, code, others):
    path = saved(column(code, *others))
    with pytest.raises(InputError, match=f"row 2, column 'a': {code} looks like a code.*na_values='{code}'"):
        read_table(path)
    assert read_table(path, na_values=code).gaps[0, 0]
    assert read_table(path, na_values="none").values[0, 0] == code


@pytest.mark.parametrize(
    "cells", [(-99, -12, 45, 80), (-1, 1, -1, 1), (-1, 0, 2, -1, 3), (999, 12, 850, 999)]
)
def test_such_numbers_are_values_where_they_fit_in(saved, cells):
    assert read_table(saved(column(*cells))).values[:, 0].tolist() == list(cells)


def test_python_users_are_warned_of_zeros_that_look_like_gaps(saved):
    with pytest.warns(ReadingWarning, match=r"Zeros \(2\).*na_values=0"):
        read_table(saved(column(15000.5, 0, 17000.5, 0, 16000.5)))


def test_a_model_says_how_to_read_a_single_row(saved):
    model = SimpleNamespace(
        feature_names_in_=["order", "sex", "a", "b"], categories_={"sex": ("f", "m")}, na_values_=("0",)
    )
    path = saved("id,order,sex,a,b\ns1,4,m,0,\n")
    table = read_table(path, model=model)
    assert (table.columns, table.levels) == (("order", "sex", "a", "b"), {1: ("m",)})
    np.testing.assert_array_equal(table.values, [[4, 0, np.nan, np.nan]])
    assert read_table(path, model=model, exclude="se*").columns == ("order", "a", "b")


def test_a_model_must_be_fitted(saved):
    with pytest.raises(InputError, match="fitted"):
        read_table(saved(column(1.5, 2.5)), model="model.zip")


@pytest.mark.parametrize("place", ["table", "file", "band"])
def test_marks_for_gaps_reach_the_annotations_but_zero_stays(saved, place):
    notes = ["id,age,smoker", "s1,-999,no", "s2,0,-999.0", "s3,unknown,0", "s4,61,unknown"]
    path = saved("id,a\ns1,1.5\ns2,2.5\ns3,3.5\ns4,4.5\n")
    options = {}
    if place == "table":
        path = saved("\n".join(f"{row},{a}" for row, a in zip(notes, ["a", 1.5, 2.5, 3.5, 4.5], strict=True)))
        options = {"exclude": "age,smoker"}
    elif place == "file":
        options = {"annotations": saved("\n".join(notes), "design.csv")}
    else:
        band = ",age,-999,0,unknown,61\n,smoker,no,-999.0,0,unknown\n"
        path = saved(f"{band}gene,kind,s1,s2,s3,s4\na,x,1.5,2.5,3.5,4.5\nb,y,2.5,3.5,4.5,5.5\n")
        options = {"samples_in": "columns"}
    annotations = read_table(path, na_values="-999,0,unknown", **options).annotations
    assert annotations["age"].fillna(-1).tolist() == [-1, 0, -1, 61]
    assert annotations["smoker"].fillna("").tolist() == ["no", "", "0", ""]


def test_a_code_in_an_annotation_is_named(saved):
    with pytest.warns(ReadingWarning, match="-999 in 'age' looks like a code.*na_values='-999'"):
        read_table(saved("id,age,a\ns1,-999,1.5\ns2,40,2.5\ns3,50,3.5\n"), target="age")


def test_keeping_codes_as_values_keeps_the_answer_none(saved):
    path = saved("id,group,drug,a\ns1,None,None,1.5\ns2,None,aspirin,2.5\ns3,LPS,None,3.5\n")
    table = read_table(path, na_values="none", categorical="drug")
    assert table.annotations["group"].tolist() == ["None", "None", "LPS"]
    assert table.levels == {0: ("None", "aspirin")}
    assert read_table(path, na_values="None").annotations["group"].isna().sum() == 2

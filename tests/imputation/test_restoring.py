"""What every kind of input does with its fills: rounding, limits, zeros and Arrow's types."""

from dataclasses import replace
from decimal import Decimal

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wideimpute import InputError, Table, WideImputer, read_table, write_table
from wideimpute.data.frames import open_source
from wideimpute.data.frames.base import merge_fills
from wideimpute.data.table import Assay

TRAINING = {"x": [0.3, 0.4, 0.5], "n": [3, 4, 4]}
NEW = {"x": [None, 1], "n": [None, 2.5]}


def arrow_backed(cells):
    return pa.table(cells).to_pandas(types_mapper=pd.ArrowDtype)


FRAMES = {
    "pandas": lambda cells: pd.DataFrame({name: pd.array(column) for name, column in cells.items()}),
    "pandas on Arrow": arrow_backed,
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
}


@pytest.mark.parametrize("trained_on", FRAMES.values(), ids=FRAMES)
@pytest.mark.parametrize("given", FRAMES.values(), ids=FRAMES)
def test_training_settles_rounding_in_frames(trained_on, given):
    filled = WideImputer("mean").fit(trained_on(TRAINING)).transform(given(NEW))
    np.testing.assert_allclose(open_source(filled).table.values, [[0.4, 4], [1, 2.5]])


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "h5ad"])
def test_training_settles_rounding_in_files(tmp_path, ending):
    source, output = tmp_path / f"new.{ending}", tmp_path / f"filled.{ending}"
    new = pd.DataFrame({"x": pd.array([-9, 1], "Int16"), "n": pd.array([-9, 2], "Int16")}, index=["a", "b"])
    if ending == "h5ad":
        anndata.AnnData(new.astype(np.int16)).write_h5ad(source)
    else:
        getattr(new, {"xlsx": "to_excel"}.get(ending, f"to_{ending}"))(source)
    table = read_table(source, min_observed=0, na_values=-9, samples_in="rows")
    write_table(WideImputer("mean").fit(pd.DataFrame(TRAINING)).transform(table), output)
    np.testing.assert_allclose(read_table(output, samples_in="rows").values, [[0.4, 4], [1, 2]])
    if ending == "parquet":
        assert pd.read_parquet(output)["x"].tolist() == pytest.approx([0.4, 1])


def restored(table, fills, **known):
    source = open_source(table)
    fills = np.broadcast_to(np.array(fills, float), table.shape)
    merged = merge_fills(replace(source.table, **known), fills, table.gaps, np.arange(table.shape[1]))
    return source.restore(merged).values


def test_a_model_that_does_not_know_its_integers_follows_the_new_rows():
    table = Table(np.array([[np.nan, np.nan], [1, 1]]), ("a", "b"), integer=np.array([True, False]))
    assert restored(table, 2.75, integer=None)[0].tolist() == [3, 2.75]


def test_a_fill_is_never_the_zero_that_marks_a_gap_even_in_some_of_the_rows():
    values = np.array([[1.5, 1, 40], [np.nan] * 3, [2.5, 4, 60]])
    table = Table(values, tuple("abc"), integer=np.array([False, True, True]), assay=Assay(zero_is_gap=True))
    assert restored(table.take(np.arange(2)), [0, 0.4, 0])[1].tolist() == [0.75, 1, 20]
    assert restored(replace(table, assay=Assay()), 0)[1].tolist() == [0, 0, 0]


def test_rounding_respects_limits_on_both_sides():
    table = Table(
        np.full((1, 4), np.nan),
        tuple("abcd"),
        integer=np.array([True, True, False, False]),
        limits=np.array([[5, np.nan, np.nan, np.nan]]),
        high_limits=np.array([[np.nan, 100, 100.5, -np.inf]]),
    )
    assert restored(table, [4.9, 100.2, 7, 7]).tolist() == [[4, 101, 100.5, 7]]


def test_only_the_features_asked_for_are_filled():
    table = Table(np.array([[np.nan, np.nan], [1.5, 2.5]]), ("a", "b"), to_fill=np.array([False, True]))
    np.testing.assert_array_equal(WideImputer("mean").fit_transform(table).values[0], [np.nan, 2.5])


def test_categorical_takes_patterns_and_suggests_names():
    frame = pd.DataFrame({"snp1": [0, 2, 2, np.nan], "snp2": [*"112", None], "x": [0, 2, 2, np.nan]})
    assert WideImputer("mean", categorical=["snp*"]).fit_transform(frame).iloc[3].tolist() == [2, "1", 4 / 3]
    with pytest.raises(InputError, match="did you mean 'snp"):
        WideImputer("mean", categorical=["snp"]).fit(frame)


ARROW = pa.table(
    {
        "grade": pa.DictionaryArray.from_arrays(
            pa.array([1, None, 1, 0], pa.int8()), ["z", "a"], ordered=True
        ),
        "dose": pa.array([Decimal("1.50"), None, Decimal("2.25"), Decimal("3.10")], pa.decimal128(8, 2)),
        "site": pa.array(["x", None, "x", "y"], pa.large_string()),
        "flag": [True, None, True, False],
        "x": pa.array([1, None, 2, 3], pa.float32()),
    }
)
ARROW_FILLS = {"grade": "a", "dose": Decimal("2.28"), "site": "x", "flag": True, "x": 2}


@pytest.mark.parametrize("convert", [arrow_backed, pa.table])
def test_arrow_types_are_filled_and_kept(convert):
    filled = pa.table(WideImputer("mean", fill_empty_samples=True).fit_transform(convert(ARROW)))
    assert filled.to_pylist()[1] == ARROW_FILLS
    assert filled.schema.types == ARROW.schema.types
    assert filled["grade"].chunk(0).dictionary.to_pylist() == ["z", "a"]


@pytest.mark.parametrize("convert", [arrow_backed, pa.table])
@pytest.mark.parametrize("kind", [pa.null(), pa.float64(), pa.string()])
def test_a_column_of_nulls_in_new_rows_is_filled(convert, kind):
    new = convert({name: pa.nulls(1, kind) for name in ARROW.column_names})
    filled = pa.table(
        WideImputer("mean", fill_empty_samples=True).fit(convert(ARROW)).transform(new)
    ).to_pylist()[0]
    assert filled == {**ARROW_FILLS, "dose": pytest.approx(6.85 / 3)}


@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 21, reason="this pyarrow cannot write string views")
def test_parquet_keeps_the_order_of_categories_and_takes_string_views(tmp_path):
    views = pa.array(["x", None, "x", "y"], pa.string_view())
    pq.write_table(ARROW.set_column(2, "site", views), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", categorical="grade,site,flag")
    write_table(
        WideImputer("mean", fill_empty_samples=True).fit_transform(table), tmp_path / "filled.parquet"
    )
    filled = pq.read_table(tmp_path / "filled.parquet")
    assert filled.to_pylist()[1] == ARROW_FILLS
    assert filled.schema == pq.read_schema(tmp_path / "t.parquet")
    assert filled["grade"].chunk(0).dictionary.to_pylist() == ["z", "a"]


@pytest.mark.parametrize("flags", [[True, None], [False, None], [None, None]])
def test_truth_values_that_a_file_spelt_stay_boolean_in_rows_that_lack_one(flags):
    dose = np.arange(40.0)
    training = pd.DataFrame({"dose": dose, "ill": np.where(dose < 20, "False", "True")})
    new = pd.DataFrame(
        {"dose": [30.0, 39.0 if flags[0] is False else 0.0], "ill": pd.array(flags, "boolean")}
    )
    imputer = WideImputer().fit(training)
    assert imputer.transform(pl.from_pandas(new))["ill"].dtype == pl.Boolean
    filled = imputer.transform(new)["ill"]
    assert filled.dtype == "boolean"
    assert filled[1] == (flags[0] is False)

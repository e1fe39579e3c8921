import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from wideimpute import (
    InputError,
    NewRowsWarning,
    WideImputer,
    ampute,
    compare,
    differential,
    multiple_impute,
    read_table,
    write_table,
)
from wideimpute.cli import run

anndata = pytest.importorskip("anndata")


@pytest.fixture
def adata():
    rng = np.random.default_rng(0)
    people = np.arange(36) // 3
    values = (people % 2 + rng.normal(size=36))[:, None] + rng.normal(0, 0.3, (36, 8))
    obs = pd.DataFrame(
        {"condition": pd.Categorical(np.where(people % 2, "ill", "well")), "patient_id": people},
        index=[f"s{row}" for row in range(36)],
    )
    var = pd.DataFrame({"gene": list("ABCDEFGH")}, index=[f"P{column}" for column in range(8)])
    layers = {"other": ampute(values + 100, 0.1, random_state=1).data}
    X = ampute(values, 0.1).data.astype(np.float32)
    return anndata.AnnData(X, obs, var, uns={"note": "kept"}, obsm={"pca": values[:, :2]}, layers=layers)


def test_a_copy_comes_back_filled_as_a_frame_with_its_subjects_would_be(adata):
    before = adata.copy()
    filled = WideImputer(n_jobs=1).set_output(transform="pandas").fit_transform(adata)
    frame = WideImputer(n_jobs=1).fit_transform(adata.to_df().join(adata.obs["patient_id"]))
    np.testing.assert_allclose(filled.X, frame.iloc[:, :8], atol=0.02)
    assert filled.X.dtype == np.float32
    assert not np.isnan(filled.X).any()
    np.testing.assert_array_equal(adata.X, before.X)
    np.testing.assert_array_equal(filled.layers["other"], before.layers["other"])
    pd.testing.assert_frame_equal(filled.obs, before.obs)
    pd.testing.assert_frame_equal(filled.var, before.var)
    assert (filled.uns["note"], list(filled.obsm)) == ("kept", ["pca"])


def test_a_layer_is_filled_in_its_place_also_by_a_saved_model(adata, tmp_path):
    imputer = WideImputer(layer="other", n_jobs=1).fit(adata)
    imputer.save(tmp_path / "model")
    loaded = WideImputer.load(tmp_path / "model")
    filled = loaded.transform(adata)
    assert (filled.layers["other"] > 90).all()
    np.testing.assert_array_equal(filled.X, adata.X)
    assert (loaded.transform(adata.to_df("other")) > 90).all(axis=None)
    gaps = imputer.uncertainty(adata)
    assert list(gaps["fill"]) == [
        filled[row.sample, row.feature].layers["other"].item() for row in gaps.itertuples()
    ]


@pytest.mark.parametrize("form", ["sparse", "view", "backed"])
def test_every_way_to_hold_the_matrix(adata, form, tmp_path):
    expected = WideImputer("mean").fit_transform(adata.X)
    if form == "sparse":
        adata.X = sparse.csr_matrix(adata.X)
    adata.write_h5ad(tmp_path / "a.h5ad")
    given = {"sparse": adata, "view": adata[:, :], "backed": anndata.read_h5ad(tmp_path / "a.h5ad", "r")}[
        form
    ]
    filled = WideImputer("mean").fit_transform(given)
    assert sparse.issparse(filled.X) == (form == "sparse")
    np.testing.assert_array_equal(filled.to_df(), expected)
    assert given.to_df().isna().any(axis=None)


def test_new_rows_are_matched_by_name_and_gain_absent_features(adata):
    with pytest.warns(NewRowsWarning, match="absent.*P0"):
        filled = WideImputer("mean").fit(adata).transform(adata[:4, :0:-1])
    assert list(filled.var_names) == [f"P{column}" for column in range(7, -1, -1)]
    np.testing.assert_allclose(filled[:, "P0"].X, np.nanmean(adata.X[:, 0]), rtol=1e-5)


def test_the_other_functions_take_obs_as_annotations(adata, tmp_path):
    draws = multiple_impute(adata, 2, analysis_columns=["condition"], layer="other", sweeps=1, n_jobs=1)
    gaps = np.isnan(adata.layers["other"])
    np.testing.assert_array_equal(draws[0].layers["other"] != draws[1].layers["other"], gaps)
    text = str(
        compare(adata, "condition", layer="other", methods=["mean"], rates=[0.2], replicates=2, n_jobs=1)
    )
    assert "each of 12 subjects" in text
    assert "WideImputer(method='mean', layer='other')" in text
    holed, hidden, _ = ampute(adata, 0.3, layer="other")
    np.testing.assert_array_equal(np.isnan(holed.layers["other"]), gaps | hidden)
    write_table(adata, tmp_path / "t.csv", layer="other")
    written = pd.read_csv(tmp_path / "t.csv", index_col=0)
    np.testing.assert_allclose(written[adata.var_names], adata.layers["other"])
    assert list(written["condition"]) == list(adata.obs["condition"])


def test_differential_takes_its_design_from_obs_and_its_names_from_var(adata):
    found = differential(adata, layer="other")
    expected = differential(adata.to_df("other"), adata.obs, "condition").table
    pd.testing.assert_frame_equal(found.table.drop(columns="gene"), expected)
    assert found.settings["subject"] == "patient_id"
    assert found.table.set_index("feature").loc["P2", "gene"] == "C"


def test_counts_become_floats_only_to_hold_gaps():
    counts = anndata.AnnData(np.arange(40).reshape(10, 4))
    assert WideImputer("mean").fit_transform(counts).X.dtype == counts.X.dtype
    holed, hidden, _ = ampute(counts, 0.3)
    np.testing.assert_array_equal(holed.X, np.where(hidden, np.nan, counts.X))


def test_masked_cells_are_gaps(adata):
    expected = WideImputer("mean").fit_transform(adata).X
    masked = anndata.AnnData(np.ma.masked_equal(np.nan_to_num(adata.X, nan=-999), -999))
    np.testing.assert_array_equal(WideImputer("mean").fit_transform(masked).X, expected)


def test_a_layer_of_a_file(adata, tmp_path):
    adata.write_h5ad(tmp_path / "a.h5ad")
    assert not run(["impute", str(tmp_path / "a.h5ad"), "--layer", "other", "--method", "mean", "-q"])
    filled = anndata.read_h5ad(tmp_path / "a.imputed.h5ad")
    assert (filled.layers["other"] > 90).all()
    np.testing.assert_array_equal(filled.X, adata.X)
    with pytest.raises(InputError, match="its layers are other"):
        read_table(tmp_path / "a.h5ad", layer="counts")
    with pytest.raises(InputError, match="layer= is for AnnData"):
        read_table(tmp_path / "a.csv", layer="counts")


@pytest.mark.parametrize(("words", "filled_layer"), [([], "other"), (["--layer", "X"], None)])
def test_a_model_fills_the_layer_that_it_was_fitted_on(adata, tmp_path, words, filled_layer):
    adata.write_h5ad(tmp_path / "a.h5ad")
    command = ["impute", str(tmp_path / "a.h5ad"), "-q"]
    model = str(tmp_path / "a.model")
    assert not run([*command, "--layer", "other", "--method", "mean", "--save-model", model])
    assert not run([*command, "--model", model, "-o", str(tmp_path / "b.h5ad"), *words])
    filled = anndata.read_h5ad(tmp_path / "b.h5ad")
    matrices = {None: filled.X, "other": filled.layers["other"]}
    assert [name for name in matrices if not np.isnan(matrices[name]).any()] == [filled_layer]


def test_refusals_give_the_way_out(adata):
    with pytest.raises(InputError, match="layer='counts' is not in the AnnData: its layers are other"):
        WideImputer(layer="counts").fit(adata)
    with pytest.raises(InputError, match="layer= is for AnnData"):
        WideImputer(layer="other").fit(adata.to_df())
    with pytest.raises(InputError, match=r"LazyFrame.*\.collect\(\)"):
        WideImputer().fit_transform(pl.DataFrame(adata.X).lazy())
    adata.X = None
    with pytest.raises(InputError, match=r"no X: choose among its layers \(other\) with layer="):
        WideImputer().fit(adata)


@pytest.mark.parametrize("kind", ["whole", "view", "backed"])
def test_anndata_is_written_whole_as_h5ad(adata, tmp_path, kind):
    adata.copy().write_h5ad(tmp_path / "a.h5ad")
    given = {"whole": adata, "view": adata[:, :], "backed": anndata.read_h5ad(tmp_path / "a.h5ad", "r")}[kind]
    write_table(given, tmp_path / "b.h5ad")
    written = anndata.read_h5ad(tmp_path / "b.h5ad")
    np.testing.assert_array_equal(written.X, adata.X)
    np.testing.assert_array_equal(written.layers["other"], adata.layers["other"])
    assert written.obs["condition"].tolist() == adata.obs["condition"].tolist()
    if given.isbacked:
        with pytest.raises(InputError, match="it is an input"):
            write_table(given, tmp_path / "a.h5ad")

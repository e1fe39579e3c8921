"""What is written beyond the fills: added features, names that look like formulas, numbered files."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from wideimpute import WideImputer, read_table, write_table
from wideimpute.cli import run
from wideimpute.data.literal import as_literal, from_literal, literal_frame

pytestmark = pytest.mark.filterwarnings("ignore:columns absent")
TRAINING = pd.DataFrame({"a": [1.5, 2.5], "=b": [0.25, 0.5], "n": [3, 3], "c": [4.5, 5.5]})


def applied(source, output, training=TRAINING, **options):
    imputer = WideImputer("mean").fit(training)
    write_table(imputer.transform(read_table(source, model=imputer, **options)), output)
    return output


@pytest.mark.parametrize("samples_in", ["rows", "columns"])
@pytest.mark.parametrize("first", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("second", ["csv", "tsv", "xlsx", "parquet"])
def test_a_model_adds_absent_features_to_the_file(tmp_path, samples_in, first, second):
    new = pd.DataFrame({"c": [7.5, np.nan, 9.5], "a": [1.25, 2.25, 3.25]}, index=["s1", "s2", "s3"])
    new = (new if samples_in == "rows" else new.T).reset_index(names="id")
    getattr(new, {"xlsx": "to_excel"}.get(first, f"to_{first}"))(tmp_path / f"new.{first}", index=False)
    output = applied(tmp_path / f"new.{first}", tmp_path / f"out.{second}", samples_in=samples_in)
    filled = read_table(output, samples_in=samples_in)
    assert (filled.samples, filled.columns) == (("s1", "s2", "s3"), ("c", "a", "=b", "n"))
    assert filled.values[1].tolist() == [5, 2.25, 0.375, 3]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (
            "Title\r\nid;a;c\r\ns1;1,5;2,5\r\nQC;1,5;2,5",
            {},
            "Title\r\nid;a;c;'=b;n\r\ns1;1,5;2,5;0,375;3\r\nQC;1,5;2,5;;",
        ),
        ("a,c\ns1,1.5,2.5\ns2,1.5,\n", {}, "a,c,'=b,n\ns1,1.5,2.5,0.375,3\ns2,1.5,5.0,0.375,3\n"),
        ("id,a,c,n\ns1,1.5,2.5,\n", {"exclude": "n"}, "id,a,c,n,'=b\ns1,1.5,2.5,,0.375\n"),
        (
            "gene,s1,s2\na,1.5,2.5\nc,1.5,2.5",
            {"samples_in": "columns"},
            "gene,s1,s2\na,1.5,2.5\nc,1.5,2.5\n'=b,0.375,0.375\nn,3,3",
        ),
        (
            "#1.2\n2\t2\nName\tDescription\ts1\ts2\na\tx\t1.5\t2.5\nc\ty\t1.5\t2.5\n",
            {"samples_in": "columns", "skip_rows": 2},
            "#1.2\n4\t2\nName\tDescription\ts1\ts2\na\tx\t1.5\t2.5\nc\ty\t1.5\t2.5\n"
            "'=b\t\t0.375\t0.375\nn\t\t3\t3\n",
        ),
    ],
    ids=["title and control", "short header", "set aside", "no last line end", "GCT"],
)
def test_added_features_fit_into_the_text(saved, tmp_path, content, options, expected):
    assert applied(saved(content, "t.txt"), tmp_path / "out.txt", **options).read_bytes() == expected.encode()


def test_an_absent_category_is_added_by_its_label(saved, tmp_path):
    training = pd.DataFrame({"a": [1.5, 2.5, 3.5], "sex": ["m", "f", "m"]})
    output = applied(saved("id,a\ns1,1.5\n"), tmp_path / "out.csv", training)
    assert output.read_text() == "id,a,sex\ns1,1.5,m\n"


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix])
def test_anndata_gains_variables_and_keeps_its_layers(tmp_path, store):
    var = pd.DataFrame({"gene": ["A", "C"], "keep": [True, False]}, index=["a", "c"])
    matrix = store(np.array([[1.5, 2.5]]))
    data = anndata.AnnData(matrix, var=var, layers={"raw": matrix}, varm={"PCs": np.ones((2, 3))})
    data.write_h5ad(tmp_path / "t.h5ad")
    filled = anndata.read_h5ad(applied(tmp_path / "t.h5ad", tmp_path / "out.h5ad"))
    assert filled.to_df().iloc[0].to_dict() == {"a": 1.5, "c": 2.5, "=b": 0.375, "n": 3}
    assert filled.var["gene"].tolist()[:2] == ["A", "C"]
    assert filled.to_df("raw").iloc[0, :2].tolist() == [1.5, 2.5]


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-ve", "@SUM(A1)", "'=x", "\t=1", "-1+1"])
def test_a_formula_becomes_text_and_comes_back(name):
    assert as_literal(name) == f"'{name}"
    assert from_literal(as_literal(name)) == name
    frame = literal_frame(pd.DataFrame({name: pd.Categorical([name]), "x": [-1.5]}))
    assert frame.to_dict("list") == {f"'{name}": [f"'{name}"], "x": [-1.5]}


@pytest.mark.parametrize("cell", ["-1.5", "+3", "-1e-3", "-", "a=b", "'t Hart", "(+)-catechin", -2.5, None])
def test_other_cells_stay_as_they_are(cell):
    assert as_literal(cell) == cell


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=["=a", "b", "c"])
    frame = frame.mask(np.eye(20, 3, dtype=bool)).assign(label=["x", "y"] * 10)
    frame.set_axis([f"=1+{n}" for n in range(20)]).to_csv("t.csv", index_label="sample")
    return frame


def test_composed_files_hold_no_formula_and_still_join(cohort):
    assert run(["inspect", "t.csv", "--template", "design.csv"]) == 0
    assert (
        run(["impute", "t.csv", "--method", "knn", "--save-mask", "mask.csv", "--diagnostics", "about.csv"])
        == 0
    )
    for name in ("design.csv", "mask.csv", "about.csv"):
        content = Path(name).read_text()
        assert content.count("=") == content.count("'=") > 0
    Path("design.csv").write_text(Path("design.csv").read_text().replace(",\n", ",treated\n"))
    assert set(read_table("t.csv", annotations="design.csv").annotations["group"]) == {"treated"}


def test_the_mask_of_a_saved_model_marks_added_features(cohort):
    assert run(["impute", "t.csv", "--method", "mean", "--save-model", "m.zip"]) == 0
    cohort.drop(columns="c").to_csv("new.csv", index=False)
    assert run(["impute", "new.csv", "--model", "m.zip", "--save-mask", "mask.csv"]) == 0
    assert pd.read_csv("new.imputed.csv")["c"].notna().all()
    assert pd.read_csv("mask.csv")[["b", "c"]].sum().tolist() == [1, 20]


def draw(count):
    command = f"impute t.csv --method lasso -o d.csv --imputations {count} --analysis-columns label -q"
    assert run(command.split()) == 0
    return sorted(path.name for path in Path().glob("d_*"))


@pytest.mark.parametrize(
    ("count", "stale"), [(2, "d_3.csv, d_4.csv"), (10, "d_1.csv, d_2.csv, d_3.csv, d_4.csv")]
)
def test_a_rerun_names_the_other_numbered_files_and_removes_none(cohort, capsys, count, stale):
    earlier = draw(4)
    assert not capsys.readouterr().err
    assert set(draw(count)) >= set(earlier)
    assert capsys.readouterr().err.endswith(f"do not pool them: {stale}\n")


def test_the_long_output_keeps_the_whole_stem(cohort):
    Path("t.csv").rename("t.imputed.v2.csv")
    command = "impute t.imputed.v2.csv --method lasso --imputations 2 --analysis-columns label --long"
    assert run(command.split()) == 0
    assert Path("t.imputed.v2.imputed.csv").exists()

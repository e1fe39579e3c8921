"""Long tables, read whole and as a stream."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wideimpute import InputError, WideImputer, read_table, write_table
from wideimpute.cli import run
from wideimpute.files import size
from wideimpute.files.formats import open_sheet, text
from wideimpute.files.formats.long import sources
from wideimpute.files.options import ReadOptions
from wideimpute.runtime import memory

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SAMPLES, GENES = ("007", "s2", "s3", "s4", "s5"), ("A", "B", "C")
VALUES = np.add.outer(np.arange(5) / 4, [1.125, 10.125, 100.125])
GAPPY = VALUES.copy()
GAPPY[1, 0] = GAPPY[3, 2] = np.nan
FILLED = np.nan_to_num(GAPPY, nan=9.25)


@pytest.fixture(params=["whole", "streamed"])
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(size, "LARGE_BYTES", 0)
        monkeypatch.setattr(sources, "ROWS_AT_ONCE", 4)


def tidy(titles=("sample", "gene", "value")):
    """Return a table in which one gap is an empty cell, and the other an absent row."""
    rows = [(*pair, value) for pair, value in zip(product(SAMPLES, GENES), GAPPY.flat, strict=True)]
    return pd.DataFrame(rows, columns=list(titles)).drop(index=11)


def olink():
    frame = tidy(["SampleID", "Assay", "NPX"])
    return frame.assign(
        OlinkID="OID" + frame["Assay"],
        PlateID=np.where(frame["SampleID"] < "s3", "P1", "P2"),
        Count=range(len(frame)),
        LOD=5.0,
    )


def precursors(sample, feature, value, **others):
    frame = tidy([sample, feature, value]).fillna(0)
    frame = frame.assign(**{title: frame[feature] + ending for title, ending in others.items()})
    return pd.concat([frame, frame[::2]]).assign(Area=lambda both: np.arange(len(both)) / 3)


def save(frame, path):
    if path.suffix == ".parquet":
        frame.to_parquet(path, index=False, row_group_size=6)
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, sep="," if ".csv" in path.name else "\t", index=False)
    return path


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "parquet", "xlsx"])
@pytest.mark.parametrize("frame", [tidy(), olink()], ids=["tidy", "Olink"])
def test_a_tidy_table_comes_back_long_with_rows_for_its_fills(either_way, tmp_path, refilled, ending, frame):
    path = save(frame, tmp_path / f"t.{ending}")
    table = read_table(path)
    assert (table.samples, table.columns) == (SAMPLES, GENES)
    np.testing.assert_array_equal(table.values, GAPPY)
    output = refilled(path)
    np.testing.assert_array_equal(read_table(output).values, FILLED)
    if ending == "parquet":
        written = pd.read_parquet(output)
        pd.testing.assert_frame_equal(
            written[:-1], frame.fillna(9.25).reset_index(drop=True), check_dtype=False
        )
        assert written.iloc[-1, :3].tolist() == ["s4", "C", 9.25]


def test_only_the_gaps_of_a_long_text_change(either_way, saved, refilled):
    content = olink().to_csv(index=False, sep=";", decimal=",", na_rep="NA", lineterminator="\r\n")
    content += "CONTROL_SAMPLE_AS 1;A;1,5;OIDA;P1;1;5\r\nCONTROL_SAMPLE_AS 1;A;2,5;OIDA;P2;1;5\r\n"
    expected = content.replace("NA", "9,25") + "s4;C;9,25;OIDC;P2;;5,0\r\n"
    assert refilled(saved(content, encoding="utf-16")).read_bytes() == expected.encode("utf-16")


def test_olink_tells_its_scale_plates_and_limits(either_way, tmp_path):
    frame = olink().query("Assay != 'C'").astype({"NPX": object})
    frame.loc[3, "NPX"] = "<LOD"
    table = read_table(save(frame, tmp_path / "t.csv"))
    assert table.assay.scale == "log"
    assert table.annotation(table.roles.batch).tolist() == ["P1", "P1", "P2", "P2", "P2"]
    assert table.feature_annotations["OlinkID"].tolist() == ["OIDA", "OIDB"]
    assert table.values[0, 0] == 1.125  # It lies below the limit, and is kept.
    assert table.limits[~np.isnan(table.limits)].tolist() == [5]


REPORTS = {
    "DIA-NN": precursors("Run", "Protein.Group", "PG.MaxLFQ", **{"Genes": "g", "Precursor.Id": "K2"}),
    "Spectronaut": precursors(
        "R.FileName", "PG.ProteinGroups", "PG.Quantity", **{"PG.Genes": "g", "EG.PrecursorId": "K2"}
    ),
}


@pytest.mark.parametrize("ending", ["tsv", "parquet"])
@pytest.mark.parametrize("frame", REPORTS.values(), ids=REPORTS)
def test_a_precursor_report_gives_a_protein_matrix(either_way, tmp_path, refilled, ending, frame):
    path = save(frame, tmp_path / f"t.{ending}")
    table = read_table(path)
    np.testing.assert_array_equal(table.values, GAPPY)
    assert (table.assay.scale, table.assay.zero_is_gap) == ("intensity", True)
    assert table.feature_annotations["gene"].tolist() == ["Ag", "Bg", "Cg"]
    matrix = pd.read_csv(refilled(path, "matrix.csv"), index_col=[0, 1])
    np.testing.assert_array_equal(matrix.T, FILLED)
    again = read_table(refilled(path))
    assert (again.samples, again.columns) == (SAMPLES, GENES)


def test_conflicting_values_are_refused_with_their_rows(either_way, tmp_path):
    frame = pd.concat([tidy(), tidy()[:1].assign(value=7.5)])
    with pytest.raises(
        InputError, match=r"row 2 and row 16 give 'A' in '007' different values, 1\.125 and 7\.5"
    ):
        read_table(save(frame, tmp_path / "t.csv"))


def test_a_repeated_gap_is_filled_in_each_of_its_rows(either_way, tmp_path, refilled):
    output = refilled(save(pd.concat([tidy(), tidy()[3:4]]), tmp_path / "t.csv"))
    assert output.read_text().count("s2,A,9.25") == 2


def test_a_stray_word_is_named_by_its_sample_and_feature(either_way, saved):
    with pytest.raises(InputError, match="sample 's3', column 'B': 'oops'"):
        read_table(saved(tidy().to_csv(index=False).replace("10.625", "oops")))


def test_a_report_that_is_cut_short_is_refused(either_way, saved):
    content = REPORTS["DIA-NN"].to_csv(index=False)
    with pytest.raises(InputError, match="row 22 has 3 cells"):
        read_table(saved(content[: content.rindex(",Bg")]))


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_sparse_features_are_dropped_and_absent_ones_added(either_way, tmp_path, ending):
    frame = pd.concat([tidy(), pd.DataFrame([["s2", "rare", 1.5]], columns=tidy().columns)])
    imputer = WideImputer("mean").fit(pd.DataFrame({"A": [1.5], "B": [1.5], "C": [1.5], "D": [2.5]}))
    table = read_table(save(frame, tmp_path / f"t.{ending}"), drop_sparse=True)
    write_table(imputer.transform(table), tmp_path / f"out.{ending}")
    filled = read_table(tmp_path / f"out.{ending}", min_observed=0)
    assert filled.columns == (*GENES, "D")
    assert filled.values[3].tolist() == [1.875, 10.875, 1.5, 2.5]


def test_an_annotation_that_is_filled_is_filled_in_all_its_rows(either_way, tmp_path, refilled):
    frame = olink().assign(
        sex=lambda rows: rows["SampleID"].map({"007": "f", "s2": "m", "s3": "f", "s5": "f"})
    )
    filled = pd.read_csv(refilled(save(frame, tmp_path / "t.csv"), categorical="sex"))
    assert filled.loc[filled["SampleID"] == "s4", "sex"].tolist() == ["f"] * 3


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
@pytest.mark.parametrize(
    "titles",
    [
        ("Patient", "Metabolite", "uM"),
        ("sample_id", "name", "value"),
        ("Var1", "Var2", "Freq"),
        ("a", "gene", "b"),
    ],
)
def test_any_tidy_table_is_known_by_its_keys(tmp_path, titles, order):
    table = read_table(save(tidy(titles).iloc[:, order], tmp_path / "t.csv"))
    assert (table.samples, table.columns) == (SAMPLES, GENES)


def test_one_new_sample_is_a_long_table_too(tmp_path):
    assert read_table(save(tidy()[:3], tmp_path / "t.csv"), min_observed=0).columns == GENES


def test_a_subject_s_visits_are_samples(tmp_path):
    frame = pd.concat([tidy().assign(visit=1), tidy().assign(visit=2, value=0.5)])
    table = read_table(save(frame.rename(columns={"sample": "subject"}), tmp_path / "t.csv"))
    assert table.samples[::5] == ("007_1", "007_2")
    assert table.annotation(table.roles.subject).tolist() == [*SAMPLES, *SAMPLES]


@pytest.mark.parametrize("key", ["visit", "Timepoint", "tissue", "condition", "stimulus"])
@pytest.mark.parametrize("measurements", [1, 2, 30])
def test_a_cohort_with_repeated_visits_is_not_long(tmp_path, key, measurements):
    frame = tidy(["patient", key, "crp"]).assign(
        **{f"m{n}": np.arange(14) / 8 for n in range(1, measurements)}
    )
    assert read_table(save(frame, tmp_path / "t.csv")).shape == (14, measurements)


def test_doubtful_columns_need_the_option(either_way, tmp_path):
    path = save(tidy().assign(area=np.arange(14) / 8), tmp_path / "t.csv")
    with pytest.raises(InputError, match=r"could be value, area.*long_columns='sample,gene,value'"):
        read_table(path)
    np.testing.assert_array_equal(read_table(path, long_columns="sample,gene,value").values, GAPPY)
    assert read_table(path, samples_in="rows").shape == (14, 2)
    with pytest.raises(InputError, match="did you mean 'area'"):
        read_table(path, long_columns="sample,gene,Area")
    with pytest.raises(InputError, match="takes SAMPLE,FEATURE,VALUE"):
        read_table(path, long_columns="sample,gene")


def test_keys_that_could_be_either_way_round_need_the_option(tmp_path):
    frame = pd.DataFrame(product("abc", "xyz"), columns=["u", "v"]).assign(w=[1, 2, 3, 2, 3, 1, 3, 1, 2])
    with pytest.raises(InputError, match="either could name the samples"):
        read_table(save(frame, tmp_path / "t.csv"))


@pytest.mark.parametrize("frame", [olink(), *REPORTS.values()], ids=["Olink", *REPORTS])
def test_without_recognition_a_report_is_refused_and_never_misread(tmp_path, frame):
    with pytest.raises(InputError, match=r"is a long table.*long_columns"):
        read_table(save(frame, tmp_path / "t.csv"), plain=True)


def test_a_file_of_limits_is_not_pivoted(saved):
    limits = saved("Plate,feature,value\nP1,a,0.25\nP1,b,0.5\nP2,a,0.75\nP2,b,1\n", "limits.csv")
    path = saved("Plate,a,b\nP1,ND,1.5\nP2,ND,2.5\n" + "P1,1.5,2.5\n" * 3)
    assert read_table(path, limits=limits).limits[:2, 0].tolist() == [0.25, 0.75]


def test_a_streamed_table_is_written_only_from_the_file_as_it_was_read(tmp_path, monkeypatch):
    monkeypatch.setattr(size, "LARGE_BYTES", 0)
    table = read_table(path := save(tidy(), tmp_path / "t.csv"))
    with pytest.raises(InputError, match="keeps the format"):
        write_table(table, tmp_path / "out.xlsx")
    save(tidy()[1:], path)
    with pytest.raises(InputError, match="has changed since it was read"):
        write_table(table, tmp_path / "out.csv")


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "parquet"])
def test_a_table_too_large_for_memory_is_refused_before_it_is_read(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(size, "LARGE_BYTES", 0)
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 10**6)
    monkeypatch.delattr(text.TextSheet, "__init__")
    frame = pd.DataFrame(np.random.default_rng(0).random((300, 100))).add_prefix("f")
    with pytest.raises(InputError, match=r"with about \d+ rows × 100 columns, needs about"):
        read_table(save(frame, tmp_path / f"t.{ending}"))


def test_the_command_says_how_it_pivoted(tmp_path, capsys):
    path = Path(__file__).parents[1] / "fixtures/layouts/olink_long.tsv"
    assert run(["impute", str(path), "--method", "mean", "-o", str(tmp_path / "out.tsv")]) == 0
    assert (
        "4 samples × 6 features (long Olink report: NPX by SampleID and OlinkID)" in capsys.readouterr().err
    )
    before, after = (file.read_text().splitlines() for file in (path, tmp_path / "out.tsv"))
    assert [old.endswith("NA") for old, new in zip(before, after, strict=True) if old != new] == [True, True]


@pytest.mark.parametrize(("column", "spelling"), [("gene", "a"), ("gene", "A."), ("sample", "S2")])
def test_a_name_spelt_in_two_ways_is_refused(either_way, tmp_path, column, spelling):
    frame = tidy()
    frame.loc[3, column] = spelling
    with pytest.raises(InputError, match=f"'{spelling}'.* spelt in two ways"):
        read_table(save(frame, tmp_path / "t.csv"))


def test_names_that_differ_by_case_in_one_sample_are_two_features(tmp_path):
    assert read_table(save(tidy().replace("B", "a"), tmp_path / "t.csv")).columns == ("A", "a", "C")


def test_a_column_without_a_title_takes_no_feature_s_place(either_way, saved):
    assert (
        read_table(saved(tidy().to_csv(index=False, lineterminator="\n").replace("\n", ",\n"))).columns
        == GENES
    )


def test_sites_of_proteins_with_samples_in_columns_are_not_long(tmp_path):
    frame = tidy(["residue", "protein", "Intensity a"]).iloc[:, [1, 0, 2]]
    frame = frame.assign(**{f"Intensity {name}": frame["Intensity a"] + 0.5 for name in "bcd"})
    assert open_sheet(save(frame, tmp_path / "t.csv"), ReadOptions()).pivoting is None


def with_limits(path, limits):
    frame = tidy().astype({"value": object}).assign(LOD=1.0, LLOQ=8.0)
    frame.loc[[0, 3, 6, 9], "value"] = ["<LOD", "<LOD", "<LOQ", "<0,5"]
    frame.loc[[0, 3], "LOD"] = limits
    return save(frame, path)


def test_limits_in_rows_follow_the_rules_of_wide_tables(either_way, tmp_path):
    path = with_limits(tmp_path / "t.csv", [0.25, 0])
    path.write_text(path.read_text().replace("<0,5", "<0.5"))
    assert read_table(path, min_observed=0).limits[:4, 0].tolist() == [0.25, 8, 8, 0.5]
    assert read_table(path, min_observed=0, limits=3).limits[:4, 0].tolist() == [3, 3, 3, 0.5]


def test_typed_limits_hold_beside_text_with_a_decimal_comma(tmp_path):
    table = read_table(with_limits(tmp_path / "t.xlsx", [0.25, 1.125]), min_observed=0)
    assert table.limits[:4, 0].tolist() == [0.25, 1.125, 8, 0.5]


def test_added_rows_copy_the_names_in_the_file_and_escape_others(either_way, tmp_path):
    path = save(tidy().replace({"s4": "-Dox_1"}), tmp_path / "t.csv")
    imputer = WideImputer("mean").fit(pd.DataFrame(2.5, range(3), [*GENES, "=D"]))
    write_table(imputer.transform(read_table(path, model=imputer)), tmp_path / "out.csv")
    assert {"-Dox_1,C,2.5", "-Dox_1,'=D,2.5"} <= set((tmp_path / "out.csv").read_text().splitlines())

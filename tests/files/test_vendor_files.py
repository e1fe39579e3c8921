"""Small files in the layouts of vendors and repositories, with recognition and without."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from wideimpute.errors import InputError
from wideimpute.files import read_table, write_table
from wideimpute.files.summary import summarise

FILES = Path(__file__).parents[1] / "fixtures" / "layouts"
RUNS = ("a1", "a2", "b1", "b2")
WELLS = tuple(f"s{number}" for number in range(6))
# The layout, the samples, the numbers of features and gaps, and the scale.
EXPECTED = {
    "fragpipe_tmt.tsv": ("FragPipe TMT", RUNS, 12, 2, "log"),
    "mzmine4_full.csv": ("MZmine", RUNS, 12, 2, "intensity"),
    "msdial.txt": ("MS-DIAL", RUNS, 12, 2, "intensity"),
    "xcms.tsv": ("XCMS", RUNS, 12, 2, "intensity"),
    "metabolon.tsv": ("Metabolon", RUNS, 12, 2, "intensity"),
    "gct12.gct": ("GCT", RUNS, 12, 2, None),
    "gct13.gct": ("GCT", (*RUNS, "c1", "c2", "d1", "d2"), 12, 2, None),
    "geo_series_matrix.txt": ("GEO series matrix", ("GSM1", "GSM2", "GSM3", "GSM4"), 12, 2, None),
    "progenesis_qi.csv": ("Progenesis", RUNS, 12, 2, "intensity"),
    "olink_wide.csv": ("Olink", WELLS, 3, 2, "log"),
    "biocrates_standards.csv": ("Biocrates", WELLS, 3, 1, None),
    "biocrates_legend.csv": ("Biocrates", WELLS, 3, 1, None),
    "biocrates_uloq.csv": ("Biocrates", WELLS, 3, 2, None),
    "perseus.txt": ("Perseus", RUNS, 12, 2, None),
    "perseus_description.txt": ("Perseus", RUNS, 12, 2, None),
    "mwtab.txt": ("mwTab", RUNS, 12, 2, None),
    "somascan.adat": ("SomaScan ADAT", WELLS, 3, 2, "intensity"),
    "maxquant_mixed_decimal.txt": ("MaxQuant SILAC", RUNS, 12, 2, "intensity"),
    "maxquant_silac.txt": ("MaxQuant SILAC", RUNS, 12, 2, None),
    "fragpipe_pulldown.tsv": (
        "FragPipe",
        ("ip_1", "ip_2", "ip_3", "ctrl_1", "ctrl_2", "ctrl_3"),
        40,
        60,
        "intensity",
    ),
    "gene_square.tsv": (None, RUNS, 4, 1, None),
    "cpg_matrix.csv": (None, RUNS, 40, 2, None),
    "stage_floats.csv": (None, tuple(f"s{number}" for number in range(20)), 2, 2, None),
    "zero_fills.csv": (None, tuple(f"s{number}" for number in range(14)), 6, 21, None),
}
TWO_BLOCKS = ("progenesis_qi.csv", "maxquant_silac.txt", "mzmine4_full.csv")


def cells(path):
    return [line.split("," if path.suffix == ".csv" else "\t") for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_needs_no_options_and_only_its_gaps_change(refilled, name):
    table = read_table(FILES / name)
    found = (summarise(table).vendor, table.samples, table.shape[1], table.gaps.sum(), table.assay.scale)
    assert found == EXPECTED[name]
    rows = zip(cells(FILES / name), cells(refilled(FILES / name)), strict=True)
    changes = [pair for row in rows for pair in zip(*row, strict=True) if pair[0] != pair[1]]
    assert len(changes) == table.gaps.sum()
    assert {before for before, _ in changes} <= {"", "NA", "NaN", "null", "0", "0.0", "< LOD", "> ULOQ"}


@pytest.mark.filterwarnings("ignore:.*Zeros")
@pytest.mark.parametrize("name", [name for name in EXPECTED if name not in TWO_BLOCKS])
def test_without_recognition_the_same_cells_are_found(name):
    plain = read_table(FILES / name, plain=True)
    assert summarise(plain).vendor is None
    np.testing.assert_array_equal(np.nan_to_num(plain.values), np.nan_to_num(read_table(FILES / name).values))


def test_without_recognition_two_blocks_are_listed_and_either_can_be_picked():
    path = FILES / "progenesis_qi.csv"
    with pytest.raises(InputError, match=r"'Normalised abundance \*' .*'Raw abundance \*' .*features="):
        read_table(path, plain=True)
    assert read_table(path, plain=True, features="Raw abundance *", na_values=0).samples == RUNS
    with pytest.raises(InputError, match=r"2 blocks.*:area.*:height"):
        read_table(FILES / "mzmine4_full.csv", plain=True)
    with pytest.raises(InputError, match=r"2 blocks.*'Ratio H/L normalized \*'"):
        read_table(FILES / "maxquant_silac.txt", plain=True)


@pytest.mark.parametrize("plain", [False, True])
def test_a_series_matrix_without_data_is_refused(plain):
    with pytest.raises(InputError, match=r"series_matrix_table_begin has no rows.*supplementary files"):
        read_table(FILES / "geo_series_no_table.txt", plain=plain)


@pytest.mark.parametrize(
    ("name", "role", "values"),
    [
        ("msdial.txt", "group", ["A", "A", "B", "B"]),
        ("perseus_description.txt", "group", ["A", "A", "B", "B"]),
        ("progenesis_qi.csv", "group", ["A", "A", "B", "B"]),
        ("mwtab.txt", "group", ["Diet:a", "Diet:a", "Diet:b", "Diet:b"]),
        ("metabolon.tsv", "group", ["c", "c", "t", "t"]),
        ("metabolon.tsv", "batch", [1, 1, 2, 2]),
    ],
)
def test_labels_around_the_header_become_annotations(name, role, values):
    table = read_table(FILES / name)
    assert table.annotation(getattr(table.roles, role)).tolist() == values


def test_keys_in_labels_become_columns_that_can_be_the_target(saved):
    assert read_table(FILES / "mwtab.txt", target="Diet").annotations["Diet"].tolist() == list("aabb")
    sexes = "!Sample_characteristics_ch1\tsex: f\tsex: m\tsex: f\tsex: m\n!series_matrix_table_begin"
    content = (FILES / "geo_series_matrix.txt").read_text().replace("!series_matrix_table_begin", sexes)
    assert read_table(saved(content, "series.txt")).annotations["sex"].tolist() == list("fmfm")


def test_what_a_file_says_of_its_features_is_kept():
    assert read_table(FILES / "gct13.gct").feature_annotations["gene"][2] == "GEN2"
    assert read_table(FILES / "gct12.gct").feature_annotations["description"][1] == "thing 1"
    olink = read_table(FILES / "olink_wide.csv")
    assert olink.columns == ("GEN1", "GEN2", "GEN3")
    assert olink.feature_annotations["LOD"].tolist() == [1.1, 0.9, 1.4]


def test_values_under_an_assays_limit_are_kept(saved):
    table = read_table(saved((FILES / "olink_wide.csv").read_text().replace("15.28", "0.35")))
    assert (table.values[0, 0], table.limits) == (0.35, None)


def test_limits_beside_a_legend_go_to_their_plate():
    assert np.nanmax(read_table(FILES / "biocrates_legend.csv").limits) == 0.2


def test_short_names_in_a_design_are_joined_and_shown():
    with pytest.warns(UserWarning, match="a1_1 = a1_Slot1-0_1_100"):
        table = read_table(FILES / "annotated.tsv", annotations=FILES / "annotated_info.csv")
    assert table.annotation(table.roles.group).tolist() == list("AABB")


@pytest.mark.parametrize(
    ("before", "title", "plexes"),
    [
        ("Protein IDs", "Reporter intensity corrected {channel} set{plex}", ["set1", "set1", "set2", "set2"]),
        ("Accession", "Abundance: F{plex}: 12{channel}, Sample", ["F1", "F1", "F2", "F2"]),
        ("Index\tNumberPSM\tReferenceIntensity", "patient {plex}{channel}", [1, 1, 2, 2]),
    ],
)
def test_reporter_ions_have_their_plex_as_batch(saved, before, title, plexes):
    titles = [title.format(plex=plex, channel=channel) for plex in (1, 2) for channel in (6, 7)]
    rows = ["1.5\t2.5\t3.5\t4.5", "NA\tNA\t3.5\t4.5", "1.5\t2.5\tNA\tNA"]
    start = "P1" + "\t9" * before.count("\t")
    content = "\n".join(["\t".join([before, *titles]), *(f"{start}\t{row}" for row in rows)])
    table = read_table(saved(content, "report.tsv"))
    assert table.assay.plexed
    assert table.annotation(table.roles.batch).tolist() == plexes


def test_logarithms_under_a_vendors_titles_are_not_called_intensities(saved):
    content = "Protein IDs,LFQ intensity a,LFQ intensity b\nP1,{0}1.5,{0}2.5\nP2,{0}3.5,{0}4.5\n"
    assert read_table(saved(content.format(2000))).assay.scale == "intensity"
    assert read_table(saved(content.format(2))).assay.scale is None


@pytest.mark.parametrize("name", ["metabolon.tsv", "somascan.adat", "perseus.txt", "msdial.txt"])
def test_another_format_keeps_the_rows_around_the_header(refilled, name):
    before, after = read_table(FILES / name), read_table(refilled(FILES / name, "filled.csv"))
    assert (after.samples, after.columns) == (before.samples, before.columns)
    assert after.annotations.equals(before.annotations)


def test_a_models_absent_feature_is_added_under_the_header_beneath_a_band(saved, tmp_path):
    content = (FILES / "olink_wide.csv").read_text()
    table = read_table(saved(content))
    more = replace(
        table,
        values=np.column_stack([np.nan_to_num(table.values, nan=1.5), np.full(6, 2.5)]),
        columns=(*table.columns, "GEN4"),
        integer=None,
        feature_annotations=None,
    )
    for name in ("more.csv", "more.tsv"):
        write_table(more, tmp_path / name)
        rows = cells(tmp_path / name)
        assert [row[-1] for row in rows[:5]] == ["", "GEN4", "", "", "2.5"]


@pytest.mark.parametrize("name", ["fragpipe_tmt.tsv", "xcms.tsv"])
def test_columns_may_stand_in_another_order(saved, name):
    content = "".join("\t".join(row[::-1]) + "\n" for row in cells(FILES / name))
    assert read_table(saved(content, name)).samples == RUNS[::-1]


def test_a_kits_top_row_under_an_unknown_label_is_no_sample(saved):
    content = (FILES / "biocrates_standards.csv").read_text().replace("LOD (calc.)", "Nachweisgrenze")
    assert read_table(saved(content)).samples == WELLS


def test_a_corner_on_the_right_is_refused(saved):
    rows = [line.split("\t")[::-1] for line in (FILES / "metabolon.tsv").read_text().splitlines()]
    with pytest.raises(InputError, match="row 4 names columns that row 1 leaves unnamed, such as 'PUBCHEM'"):
        read_table(saved("\n".join(map("\t".join, rows)), "t.tsv"))


@pytest.mark.parametrize("prefix", ["s", "10"])
def test_a_remark_in_a_blank_row_makes_no_sample(saved, prefix):
    text = (FILES / "olink_wide.csv").read_text().replace("\ns", f"\n{prefix}").replace("\n", ",checked\n")
    assert read_table(saved(text)).samples == tuple(f"{prefix}{number}" for number in range(6))

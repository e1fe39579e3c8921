"""Tables of no known vendor: each is read right or refused with the cause."""

import numpy as np
import pandas as pd
import pytest

from wideimpute import WideImputer
from wideimpute.errors import InputError
from wideimpute.files import read_table
from wideimpute.files.summary import summarise

RUNS = ["WT_1", "WT_2", "WT_3", "KO_1", "KO_2", "KO_3"]
GENES = [f"{stem}{end}" for stem in ("AK", "RPL", "NDUF", "SLC25A", "Z") for end in [*"ABC", *range(8, 17)]]
PATIENTS = ["0417", "KLM", "b-22", "Q7x", "9931", "TT4"]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def logs(samples=RUNS, features=GENES):
    """Return features in rows."""
    values = 20 + 2.5 * normal(len(features), 1) + 0.4 * normal(len(features), len(samples), seed=1)
    return pd.DataFrame(values.round(3), index=features, columns=samples)


def intensities():
    return (2 ** logs()).round(1)


def uniform(low, high, decimals=0):
    return np.random.default_rng(high).uniform(low, high, len(GENES)).round(decimals)


@pytest.fixture
def read(saved):
    return lambda frame, index=True, **options: read_table(saved(frame.to_csv(index=index)), **options)


@pytest.mark.parametrize("samples", [RUNS, PATIENTS, [f"P{number}" for number in range(60)]])
@pytest.mark.parametrize("corner", [None, "Name", "ID"])
@pytest.mark.parametrize("raw", [False, True])
def test_the_numbers_turn_a_matrix_of_genes_and_leave_its_transpose(read, samples, corner, raw):
    frame = 2 ** logs(samples) if raw else logs(samples)
    turned = read(frame.rename_axis(corner))
    assert "differ widely in level" in summarise(turned).evidence
    for table in (turned, read(frame.T.rename_axis(corner))):
        assert (table.samples, table.columns) == (tuple(samples), tuple(GENES))


def test_genes_in_the_index_of_parquet_are_found(tmp_path):
    logs(PATIENTS).to_parquet(tmp_path / "genes.parquet")
    table = read_table(tmp_path / "genes.parquet")
    assert (table.samples, table.columns) == (tuple(PATIENTS), tuple(GENES))


@pytest.mark.parametrize("name", ["ENSG000001{:05}", "cg{:08}", "20{}_s_at", "hsa-miR-{}", "PC 3{}:1"])
def test_the_names_of_features_turn_a_matrix_of_ratios(read, name):
    frame = pd.DataFrame(normal(9, 6), index=[name.format(number) for number in range(9)], columns=PATIENTS)
    assert read(frame).shape == read(frame.T).shape == (6, 9)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(normal(60, 6), index=GENES, columns=PATIENTS),
        logs(PATIENTS, GENES[::6]),
        logs(PATIENTS).rename_axis("Sample"),
        logs(PATIENTS, [f"K{number:04}" for number in range(30)]),
        pd.DataFrame(normal(60, 1) + normal(60, 6, seed=1), [f"V{number}" for number in range(60)], PATIENTS),
    ],
    ids=["ratios", "few rows", "corner says sample", "numbered rows", "numbered variables"],
)
def test_weak_evidence_stops_the_run(read, frame):
    with pytest.raises(InputError, match=r"rows may be features, since .*samples_in='columns'"):
        read(frame)
    assert read(frame, samples_in="columns").samples == tuple(PATIENTS)
    assert read(frame, samples_in="rows").columns == tuple(PATIENTS)


def one_factor(rows, titles):
    return pd.DataFrame(normal(rows, 1) + 0.3 * normal(rows, len(titles), seed=1), columns=titles)


LABS = pd.DataFrame(
    np.exp(0.2 * normal(60, 5)) * [140, 4.1, 70, 5.2, 260],
    columns=["Sodium", "Potassium", "Protein", "Cholesterol", "Platelets"],
)
SCORES = one_factor(60, ["verbal", "spatial", "memory", "speed"])
ORDINARY = {
    "clinical panel under names": LABS.set_axis(GENES).rename_axis("name"),
    "protein comes first": LABS[["Protein", "Sodium", "Platelets"]].set_index("Protein"),
    "standardised": ((SCORES - SCORES.mean()) / SCORES.std()).set_axis(GENES),
    "repeated measures": (80 + 9 * one_factor(60, ["pre", "mid", "post"])).rename_axis("patient"),
    "numbered samples": (80 + 9 * SCORES).set_axis([f"S{number}" for number in range(60)]),
    "numbered variables": 10 + one_factor(300, [f"x{number}" for number in range(8)]),
    "with an outcome": (80 + 9 * SCORES).assign(label=[0, 1] * 30),
    "tiny": pd.DataFrame(
        [[1.5, 1.6, 1.4], [9.5, 9.1, 9.7], [4.5, 4.2, 4.4]], ["Ann", "Bert", "Cy"], [*"abc"]
    ),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_table_is_read_without_a_question(read, name):
    assert read(ORDINARY[name]).shape[0] == len(ORDINARY[name])


def test_a_model_knows_the_way_round_of_a_single_new_sample(read):
    imputer = WideImputer("mean").fit(read(logs()))
    assert read(logs(["new"]), model=imputer).shape == (1, len(GENES))


def beside(frame):
    """Return columns that are no samples, most under titles that give nothing away."""
    return {
        "count": {"Spectra": uniform(1, 40)},
        "score": {"Confidence": uniform(0, 1, 3)},
        "position": {"Locus": uniform(10**9, 10**10)},
        "mass": {"Da": uniform(100, 900, 4)},
        "nothing": {"Remarks": np.nan},
        "named means": {"Mean WT": frame[RUNS[:3]].mean(axis=1), "SD WT": frame[RUNS[:3]].std(axis=1)},
        "unnamed means": {"WT": frame[RUNS[:3]].mean(axis=1), "KO": frame[RUNS[3:]].mean(axis=1).round(2)},
        "sum": {"All": frame.sum(axis=1)},
        "statistics": {"logFC": normal(60), "adj.P.Val": uniform(0, 1, 4), "B": normal(60, seed=3)},
        "a score for each sample": {f"{run} score": uniform(1, 90 + n, 1) for n, run in enumerate(RUNS)},
        "more than the samples": {f"k{letter}": uniform(0, 3**n, 2) for n, letter in enumerate("abcdefg")},
    }


@pytest.mark.parametrize("kind", beside(logs()))
@pytest.mark.parametrize("make", [logs, intensities])
@pytest.mark.parametrize("first", [False, True])
def test_other_columns_are_no_samples(read, kind, make, first):
    frame = make()
    others = pd.DataFrame(beside(frame)[kind], index=GENES)
    table = read(pd.concat([others, frame] if first else [frame, others], axis=1).rename_axis("Gene"))
    assert table.samples == tuple(RUNS)


@pytest.mark.parametrize(
    "samples",
    [
        ["RT_1", "RT_2", "SD_1", "SD_2", "Total_1", "Total_2"],
        ["0 min", "5 min", "10 min", "20 min", "40 min", "overnight"],
        ["liver_m1", "liver_m2", "liver_m3", "brain_m1", "brain_m2", "brain_m3"],
        ["Liver", "Brain", "Heart", "Lung", "Kidney", "Skin"],
        ["N1", "T1", "N2", "T2", "pool", "N3-rerun"],
        [*"ABCDEF"],
        ["FC_1", "FC_2", "Position 1", "Position 2", "Cas 9", "low mass 1"],
    ],
)
def test_samples_with_odd_names_or_a_low_load_stay_samples(read, samples):
    frame = 2 ** logs(samples)
    frame.iloc[:, -1] /= 30
    assert read(frame.rename_axis("Gene")).samples == tuple(samples)


@pytest.mark.parametrize(
    ("second", "choice"),
    [
        (lambda: intensities().add_suffix("_norm") * 1.1, "*_norm"),
        (lambda: intensities() * 1.1, "#8:#13"),
        (lambda: logs().add_prefix("L"), "L*"),
    ],
)
def test_two_blocks_are_listed_by_selectors_that_work(read, second, choice):
    frame = pd.concat([intensities(), second()], axis=1).rename_axis("Gene")
    with pytest.raises(InputError, match=r"2 blocks.*features=") as caught:
        read(frame)
    assert repr(choice) in str(caught.value)
    np.testing.assert_allclose(read(frame, features=choice).values, second().T)


def test_rows_of_totals_are_no_features(read):
    frame = intensities()
    frame = pd.concat([frame[:9], frame[:9].sum().to_frame("Subtotal").T, frame[9:]])
    frame.loc["__no_feature"] = frame.loc["Total"] = frame.sum()
    assert read(frame.rename_axis("Gene")).columns == tuple(GENES)


def test_groups_above_the_names_of_samples_become_an_annotation(saved):
    body = intensities().rename_axis("Gene").to_csv()
    for top in ("Group,wt,wt,wt,ko,ko,ko\n", ",wt,,,ko,,\n"):
        table = read_table(saved(top + body))
        assert table.samples == tuple(RUNS)
        assert table.annotation(table.roles.group).tolist() == ["wt"] * 3 + ["ko"] * 3


def test_rows_of_units_headings_means_standards_and_footers_are_no_samples(saved, refilled):
    content = (
        "Sample,Ala,Gly\nUnit,µM,µM\nStd 1,5.0,5.0\nCal2,10.0,\nHealthy volunteers,,\n"
        "h1,1.5,2.5\nh2,2.5,3.5\nMean healthy,2.0,\nPatients,,\np1,3.5,4.5\np2,,\np3,4.5,5.5\n"
        ",,\nMissing,1,\nRecovery,98.5,\nCV %,12.5,\n"
    )
    assert read_table(saved(content)).samples == ("h1", "h2", "p1", "p2", "p3")
    assert refilled(saved(content)).read_text() == content.replace("p2,,", "p2,9.25,9.25")


def test_repeated_samples_are_named(read):
    with pytest.warns(UserWarning, match="Repeated samples.*: WT_1"):
        read(logs(["WT_1", *RUNS]).rename_axis("Gene"))


def test_a_first_row_that_fits_its_columns_is_a_sample(saved):
    table = read_table(saved(LABS.round(1).to_csv(header=False, index=False)))
    assert table.shape == LABS.shape
    assert not summarise(table).has_header


def test_a_quantity_that_comes_again_with_one_more_word_is_a_second_block(read):
    frame = pd.concat([logs().add_suffix(" Log Ratio"), logs().add_suffix(" Unshared Log Ratio")], axis=1)
    with pytest.raises(InputError, match=r"2 blocks.*'\* Unshared Log Ratio'"):
        read(frame.rename_axis("Gene"))


def test_averaged_probes_are_samples_where_nothing_else_is(read):
    betas = (logs() / 40).add_suffix(".AVG_Beta")
    frame = pd.concat([betas, (logs() / 9000).add_suffix(".Detection Pval")], axis=1)
    assert read(frame.rename_axis("Probe")).samples == tuple(betas)


def test_a_score_beside_ratios_is_known_by_its_one_sign(read):
    frame = pd.DataFrame(normal(60, 6), GENES, RUNS).assign(Delta=uniform(0, 3, 2))
    assert read(frame.rename_axis("Gene")).samples == tuple(RUNS)


def test_a_table_of_tests_has_features_in_rows(read):
    frame = pd.DataFrame(normal(60, 6), GENES, PATIENTS).assign(log2FoldChange=normal(60, seed=4))
    assert read(frame).samples == tuple(PATIENTS)


def test_a_sample_with_another_decimal_mark_is_not_taken_for_text(read):
    frame = logs().round(2).rename_axis("Gene")
    frame["KO_3"] = [f"{value:.2f}".replace(".", ",") for value in frame["KO_3"]]
    with pytest.raises(InputError, match="column 'KO_3' has another decimal mark"):
        read(frame)
    assert read(frame, exclude="KO_3").samples == tuple(RUNS[:5])


def test_a_row_of_ages_under_the_groups_is_no_feature(saved):
    header, body = intensities().rename_axis("Name").to_csv().split("\n", 1)
    table = read_table(saved(f"{header}\nGroup,a,a,a,b,b,b\nAge,34,51,47,62,29,40\n{body}"))
    assert (table.columns, table.annotations["Age"][1]) == (tuple(GENES), 51)


def test_rows_of_numbers_that_describe_the_features_are_no_samples(read):
    frame = intensities()
    frame.insert(0, "PubChem", uniform(10**5, 10**7))
    frame = frame.assign(reference=frame["WT_1"] * 1.3, **{"% detected": uniform(1, 99, 1)})
    assert read(frame.T.rename_axis("Sample")).samples == (*RUNS, "reference")


def test_average_as_a_class_is_no_row_of_means(read):
    frame = LABS.assign(grade=["poor", "average", "good"] * 20)
    assert read(frame, index=False).shape == LABS.shape


def test_rows_in_different_units_are_features_whatever_their_signs(read):
    sizes = 10 ** (2 * normal(60, 1))
    frame = pd.DataFrame(sizes * (0.5 + normal(60, 6, seed=1)), GENES, PATIENTS)
    assert read(frame).samples == tuple(PATIENTS)


def test_each_listed_block_holds_one_quantity(read):
    frame = pd.concat([intensities().add_suffix(f".{end}") for end in ("Quantity", "MS1Quantity")], axis=1)
    with pytest.raises(InputError, match=r"'\*\.Quantity' \(6 columns\), '\*\.MS1Quantity' \(6 columns\)"):
        read(frame.rename_axis("Gene"))


@pytest.mark.parametrize(
    "classes", ["N N N T T T", "N N T T", "Y N Y Y N N", "CR CR PR PR SD SD", "T1 T1 T1 T2 T2 T2 N N"]
)
@pytest.mark.parametrize("numbered", [False, True])
def test_a_class_that_is_spelt_like_a_statistic_keeps_its_samples(read, classes, numbered):
    frame = LABS[: len(classes.split())].assign(tissue=classes.split()).rename_axis("id")
    assert read(frame, index=numbered).annotations["tissue"].tolist() == classes.split()


def test_numbered_rows_are_samples_and_the_statistics_under_them_are_none(read):
    frame = LABS[:12].assign(tissue=[*"NTTTTTTT", *[None] * 4])
    table = read(frame.set_axis([*range(8), "Mean", "SD", "Mean", "SD"]).rename_axis("id"))
    assert table.samples == tuple("01234567")


def test_numbered_rows_under_the_codes_of_specimens_stop_the_run(read):
    spectra = 10 + 2 * normal(30, 1) + normal(1, 30, seed=1) + normal(30, 30, seed=2)
    frame = pd.DataFrame(spectra, np.arange(20, 50) ** 2, [f"{'AB'[n % 2]}{n}" for n in range(101, 131)])
    with pytest.raises(InputError, match=r"rows may be features, since .* codes such as 'B115'"):
        read(frame)
    assert read(frame.T).columns[0] == "400"

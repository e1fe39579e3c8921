"""Which columns and samples take part."""

import numpy as np
import pytest

from wideimpute.errors import InputError
from wideimpute.files import read_table
from wideimpute.files.reading import ReadingWarning

STUDY = """\
Idx,PatientID,name,visit date,Class,sex,_tau [ng/L],M1,M2,M3,rare,stage
1,512,a,2024-01-05,0,f,1.5,1.5,0,3.5,,1
2,87,b,2024-01-06,1,,2.5,,2.5,1.5,2.5,2
3,903,c,2024-01-07,,m,3.5,2.5,1.5,,,
4,44,d,2024-01-08,1,m,,3.5,4.5,2.5,,2.0
5,310,e,2024-01-09,0,f,4.5,0.5,0.5,0.5,1.5,1
"""


@pytest.fixture
def study(saved):
    return saved(STUDY)


def test_identifiers_text_dates_and_outcomes_are_no_features(study):
    table = read_table(study)
    assert table.columns == ("_tau [ng/L]", "M1", "M2", "M3", "stage")
    assert list(table.annotations) == ["Idx", "PatientID", "name", "visit date", "Class", "sex"]
    assert table.annotations["Class"].isna().tolist() == [False, False, True, False, False]


@pytest.mark.parametrize(
    "name", ["label", "Class", "TARGET", "outcome", "y", "class_label", "Outcome 30d", "diagnosis"]
)
def test_an_outcome_never_leaks_through_a_pattern(saved, name):
    path = saved(f"a,{name}\n1.5,0\n2.5,1\n3.5,\n4.5,1\n")
    for options in ({}, {"features": "*"}, {"categorical": "*"}, {"features": f"a:{name}"}):
        assert read_table(path, **options).columns == ("a",)


@pytest.mark.parametrize("name", ["lipid", "BID", "ID2", "body mass index", "MHC class I", "NO", "sample_1"])
def test_a_measurement_is_not_mistaken_for_an_identifier(saved, name):
    rows = "".join(f"0.5,{n * n % 31}\n" for n in range(14))
    assert read_table(saved(f"a,{name}\n{rows}")).columns == ("a", name)


@pytest.mark.parametrize("numbers", [range(8), range(1001, 1100, 13), [3, 1, 2, 8, 5, 4, 7, 6]])
def test_numbered_samples_are_no_feature_under_any_title(saved, numbers):
    assert read_table(saved("key,a\n" + "".join(f"{n},0.5\n" for n in numbers))).columns == ("a",)


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({"exclude": "_*"}, ("M1", "M2", "M3", "stage")),
        ({"exclude": ["_tau [ng/L]", "M1,stage"]}, ("M2", "M3")),
        ({"exclude": "*[ng/L]", "target": "stage"}, ("M1", "M2", "M3")),
        ({"features": "M1:M3"}, ("M1", "M2", "M3")),
        ({"features": "M[12]"}, ("M1", "M2")),
        ({"features": "M*", "exclude": "M2", "categorical": "sex"}, ("sex", "M1", "M3")),
        ({"features": "M3:", "min_observed": 1}, ("M3", "rare", "stage")),
    ],
)
def test_options_pick_columns(study, options, columns):
    assert read_table(study, **options).columns == columns


@pytest.mark.parametrize("option", ["target", "exclude", "features", "categorical"])
def test_a_misspelt_name_is_refused_with_a_suggestion(study, option):
    with pytest.raises(InputError, match=f"{option}='stag'.*did you mean 'stage'"):
        read_table(study, **{option: "stag"})


def test_categories_come_back_with_their_own_labels(study, refilled):
    table = read_table(study, categorical=["sex", "stage"])
    assert list(table.levels.values()) == [("f", "m"), ("1", "2")]
    lines = refilled(study, categorical=["sex", "stage"]).read_text().splitlines()
    assert lines[2].split(",")[5] == "f"
    assert lines[3] == "3,903,c,2024-01-07,,m,3.5,2.5,1.5,9.25,,1"


def test_zeros_are_gaps_only_on_request_and_only_in_features(study):
    assert read_table(study).values[0, 2] == 0
    table = read_table(study, na_values=0)
    assert np.isnan(table.values[0, 2])
    assert table.annotations["Class"][0] == 0


def test_min_observed_is_met_by_any_one_group(saved, refilled):
    rows = ["a,1.5,1.5,1.5", "a,2.5,2.5,", "a,3.5,,", "b,4.5,,2.5", "b,5.5,,", "b,6.5,,"]
    path = saved("\n".join(["group,full,onesided,scattered", *rows]))
    assert read_table(path).columns == ("full",)
    for minimum in (2, 0.6, "60%"):
        assert read_table(path, min_observed=minimum).columns == ("full", "onesided")
    assert refilled(path, min_observed=2).read_text().splitlines()[3] == "a,3.5,9.25,"
    dropped = refilled(path, min_observed=2, drop_sparse=True).read_text().splitlines()
    assert (dropped[0], dropped[3]) == ("group,full,onesided", "a,3.5,9.25")
    with pytest.raises(InputError, match="count, or a share"):
        read_table(path, min_observed=1.5)


def test_a_single_row_keeps_every_feature_on_request(saved):
    assert read_table(saved("id,a,b,c\ns1,1.5,,NA\n"), min_observed=0).shape == (1, 3)


RUN = """\
sample,type,arm,a
s1,Sample,standard,1.5
p1,Pooled QC,,
s2,Sample,intensive,
Blank_01,,,n.q.
s3,Sample,standard,2.5
s4,Sample,intensive,3.5
s5,Sample,other,4.5
"""


def test_controls_pass_through(saved, refilled):
    assert read_table(saved(RUN)).samples == ("s1", "s2", "s3", "s4", "s5")
    assert refilled(saved(RUN)).read_text() == RUN.replace("intensive,\n", "intensive,9.25\n")
    assert read_table(saved(RUN), include_controls=True, na_values="n.q.").shape == (7, 1)


def test_samples_are_selected_by_an_annotation(saved):
    assert read_table(saved(RUN), samples="arm=standard,other").samples == ("s1", "s3", "s5")
    assert read_table(saved(RUN), samples="type=Pooled QC").samples == ("p1",)
    with pytest.raises(InputError, match="did you mean 'other'"):
        read_table(saved(RUN), samples="arm=othr")


def test_annotations_are_joined_by_name(saved):
    design = saved("replicate\tlabel\tcondition\n1\ts3\tB\n1\ts1\tA\n2\ts9\tB\n2\ts5\tQC\n", "design.txt")
    table = read_table(saved(RUN), annotations=design, target="condition", min_observed=0)
    assert table.annotations["condition"].fillna("").tolist() == ["A", "", "B", ""]
    assert table.layout.samples.join.unmatched == ["s9"]
    assert "s2" in table.layout.samples.join.unannotated


@pytest.mark.parametrize(
    ("design", "message"),
    [("name,group\nx,A\n", "--template"), ("name,group\ns1,A\ns1,B\n", "rows for 's1'")],
)
def test_annotations_that_cannot_be_joined_are_refused(saved, design, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(RUN), annotations=saved(design, "design.csv"))


@pytest.mark.parametrize("name", ["y_true", "TargetValue"])
def test_a_continuous_outcome_is_known_by_its_longer_names(saved, name):
    assert read_table(saved(f"a,{name}\n1.5,2.5\n2.5,0.5\n")).columns == ("a",)


def read_with_design(saved, runs, short):
    table = saved("sample,a\n" + "".join(f"{run},1.5\n" for run in runs))
    design = saved("name,code\n" + "".join(f"{name},for {name}\n" for name in short), "design.csv")
    return read_table(table, annotations=design)


def joined(saved, runs, short):
    with pytest.warns(ReadingWarning, match="joined by part of a name: .* = "):
        return read_with_design(saved, runs, short).annotations["code"].fillna("").tolist()


def test_a_name_is_joined_to_the_one_sample_that_holds_it_as_whole_words(saved):
    runs = ["62_1_Slot1-54_2674", "62_10_Slot1-55_2675", "2024_ctrl_A_rerun", "63_1_a", "63_1_b", "x_7_y"]
    found = joined(saved, runs, ["62_1", "62_10", "ctrl_A", "63_1", "7"])
    assert found == ["for 62_1", "for 62_10", "for ctrl_A", "", "", ""]


def test_names_with_a_slot_in_their_middle_are_joined_only_if_all_fit(saved):
    runs = ["a1_Slot1-0_1_100", "a2_Slot1-1_1_101"]
    assert joined(saved, runs, ["a1_1", "a2_1"]) == ["for a1_1", "for a2_1"]
    with pytest.raises(InputError, match="names none"):
        read_with_design(saved, runs, ["a1_1", "a2_2"])


def labelled(saved, title, labels):
    return saved(f"{title},a\n" + "".join(f"{label},{number}.5\n" for number, label in enumerate(labels)))


@pytest.mark.parametrize(
    ("title", "labels", "target"),
    [
        ("group", ["Standard"] * 4 + ["Intensive"] * 8, ()),
        ("treatment_group", ["Standard"] * 2 + ["Intensive"] * 8, ()),
        ("condition", ["Standard"] * 2 + ["Intensive"] * 8, "condition"),
        ("sample", [f"{diet}_{number}" for diet in ("STD", "HFD") for number in range(4)], ()),
    ],
)
def test_a_standard_arm_takes_part(saved, title, labels, target):
    table = read_table(labelled(saved, title, [*labels, "QC"]), target=target)
    assert table.annotations[title].tolist() == labels


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("title", "others"), [("Sample type", "Plasma"), ("class", "Unknown")])
def test_stated_standards_pass_through_however_many(saved, title, others):
    assert read_table(labelled(saved, title, ["Standard"] * 6 + [others] * 4)).shape[0] == 4


def test_a_few_standards_among_groups_pass_through_with_a_warning(saved):
    with pytest.warns(UserWarning, match="2 samples.* calibration standards.*include_controls"):
        assert read_table(labelled(saved, "group", ["Standard"] * 2 + ["ill", "well"] * 6)).shape[0] == 12

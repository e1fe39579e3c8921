"""The long reports of instruments' software, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from wideimpute.data.table import Assay
from wideimpute.files.layouts.vendor import Vendor
from wideimpute.files.layouts.vendors import DIANN, OLINK, SPECTRONAUT
from wideimpute.files.marks import GapMarks


@dataclass(frozen=True)
class Report:
    """Each tuple lists the titles that the column may have, best first."""

    vendor: Vendor
    sample: tuple[str, ...]
    feature: tuple[str, ...]
    value: tuple[str, ...]
    feature_name: tuple[str, ...] = ()
    precursors: str = "(?!)"
    """A pattern for the titles that describe something finer than a protein."""
    carried: str = ".*"
    """A pattern for the titles worth reading, of the dozens in a precursor report."""
    matrix_title: str = "{}"
    """What the software's own matrix calls a sample's column."""
    decoys: Mapping[str, str] = field(default_factory=dict)
    controls: Mapping[str, str] = field(default_factory=dict)
    """Rows pass through if their cell under one of these titles matches the pattern."""

    @property
    def marks(self) -> GapMarks:
        return GapMarks(self.vendor.gaps)

    @property
    def assay(self) -> Assay:
        return Assay(scale=self.vendor.scale, zero_is_gap=0 in self.marks.numbers)


REPORTS = (
    Report(
        OLINK,
        sample=("SampleID", "Sample ID"),
        feature=("OlinkID", "Olink ID", "Assay"),
        value=("NPX",),
        feature_name=("Assay",),
        # A control has the same name on every plate, and so several values for each assay.
        controls={"SampleID": "(.*_)?control_sample.*", "SampleType": ".*control", "AssayType": ".*ctrl"},
    ),
    Report(
        DIANN,
        sample=("Run", "File.Name"),
        feature=("Protein.Group",),
        value=("PG.MaxLFQ",),
        precursors=r"Precursor\..*|(Modified|Stripped)\.Sequence",
        carried=r"Protein\.Names|Genes|First\.Protein\.Description",
        decoys={"Decoy": "1|true"},
    ),
    Report(
        SPECTRONAUT,
        sample=("R.FileName", "R.Label"),
        feature=("PG.ProteinGroups", "PG.ProteinAccessions"),
        value=("PG.Quantity",),
        precursors=r"(PEP|EG|FG|F)\..*",
        carried=r"R\.(?!Label$).*|PG\.(Genes|Organisms|Protein(Accessions|Descriptions|Names))",
        matrix_title="{}.PG.Quantity",
        decoys={"EG.IsDecoy": "1|true"},
    ),
)

"""The layouts that instruments' software and repositories write. A new one is one more entry."""

from collections.abc import Collection
from dataclasses import replace

from wideimpute.files.layouts.vendor import Vendor

_DIANN_DESCRIPTORS = (
    r"Protein\.(?:Group|Ids|Names)|Genes|First\.Protein\.Description|N\.(?:\w+\.)?Sequences|Proteotypic"
    r"|(?:Stripped|Modified)\.Sequence|Precursor\.\w+|All Mapped \w+"
)
_SPECTRONAUT_QUANTITIES = (
    r"PG\.Quantity",
    r"PG\.(?:MS2Quantity|MaxLFQ)",
    r"PG\.(?:MS1Quantity|Log2Quantity)",
    r"PEP\.Quantity",
    r"PEP\.MS2Quantity",
    r"PEP\.MS1Quantity",
    r"EG\.TotalQuantity.*",
)
_MAXQUANT = Vendor(
    "MaxQuant",
    signature=("(Majority )?protein IDs|Protein group IDs",),
    feature_names=("Protein IDs", "Majority protein IDs", "Sequence", "Proteins"),
    # Tables of sites repeat each sample as NAME___1, NAME___2 and so on.
    blocks=("LFQ intensity (.+)", r"Intensity (?!.*__\d$)(.+)", "iBAQ (?!peptides)(.+)"),
    gaps=("0",),
    flags={
        "Reverse": r"\+",
        "Potential contaminant": r"\+",
        "Contaminant": r"\+",
        "Only identified by site": r"\+",
        "Protein IDs": "REV__|CON__",
    },
    scale="intensity",
)
_PERSEUS = Vendor(
    "Perseus",
    markers=(r"#!\{Type\}.*",),
    marked=("Type", "E"),
    feature_names=("Protein IDs", "Majority protein IDs", "Protein.Group", "Name"),
    flags=_MAXQUANT.flags,
)
DIANN = Vendor(
    "DIA-NN",
    signature=(r"Protein\.Group|N\.Sequences",),
    feature_names=("Precursor.Id", "Protein.Group", "Genes"),
    blocks=(r"((?:[a-z]:)?[\\/].+)", rf"(?!(?:{_DIANN_DESCRIPTORS})$)(.+)"),
    gaps=("0",),
    scale="intensity",
)
SPECTRONAUT = Vendor(
    "Spectronaut",
    signature=(r"(PG|PEP|EG)\.\w+",),
    feature_names=("EG.PrecursorId", "PEP.StrippedSequence", "PG.ProteinGroups", "PG.ProteinAccessions"),
    blocks=tuple(rf"(?:\[\d+\] ?|X\.\d+\.\.)?(.+)\.{quantity}" for quantity in _SPECTRONAUT_QUANTITIES),
    gaps=("Filtered", "0"),
    scale="intensity",
)
_DISCOVERER = Vendor(
    "Proteome Discoverer",
    signature=("Accession|Master Protein Accessions",),
    feature_names=("Annotated Sequence", "Accession"),
    blocks=(r"Abundances \(?Normalized\)?:? (F\d+\b.*)", r"Abundance:? (F\d+\b.*)"),
    scale="intensity",
)
OLINK = Vendor(
    "Olink",
    markers=("Olink.?ID",),
    samples_in="rows",
    marked=("Olink.?ID", "OID.+"),
    corner="SampleID",
    gaps=("No Data",),
    controls=r"(control sample|neg(ative)? (ctrl|control)|ipc|sc ?\d).*",
    scale="log",
)

# The first that fits is taken, so a special form stands before its general one.
VENDORS = (
    _PERSEUS,
    replace(
        _PERSEUS,
        markers=(),
        signature=("T: .+",),
        marked=None,
        blocks=("(?![CNTM]: )(.+)",),
        feature_names=("T: Protein IDs", "T: Majority protein IDs"),
        flags={f"C: {title}": mark for title, mark in _MAXQUANT.flags.items()},
    ),
    Vendor("GCT", markers=(r"#1\.[23]",), sized=True, feature_names=("id", "Name"), gaps=("-666",)),
    Vendor("GEO series matrix", markers=("!series_matrix_table_begin",), after="ID_REF"),
    Vendor("mwTab", markers=(r"(MS|NMR)_\w+_DATA_START",), after="Samples|Bin range.*"),
    Vendor(
        "SomaScan ADAT",
        markers=(r"\^TABLE_BEGIN",),
        samples_in="rows",
        marked=("SeqId", r"\d.*"),
        controls="buffer",
        scale="intensity",
    ),
    # With a row of units, these are concentrations.
    replace(OLINK, markers=(*OLINK.markers, "Units?"), scale=None),
    OLINK,
    Vendor(
        "Biocrates",
        signature=("Plate bar code", "Sample type", "Sample identification"),
        samples_in="rows",
        after="Measurement time",
    ),
    replace(
        _MAXQUANT,
        name="MaxQuant reporter-ion",
        blocks=(r"Reporter intensity corrected (\d+ (?!.*__\d$).+)", r"Reporter intensity corrected (\d+)"),
        plex=r"\d+ (.+)",
    ),
    replace(
        _MAXQUANT,
        name="MaxQuant SILAC",
        signature=(*_MAXQUANT.signature, "Ratio M.L.*"),
        blocks=(r"Ratio ([HM].[LM]) normalized (?!.*__\d$)(.+)", r"Intensity ([LMH] (?!.*__\d$).+)"),
    ),
    replace(
        _MAXQUANT,
        name="MaxQuant SILAC",
        signature=(*_MAXQUANT.signature, "Ratio H.L.*"),
        blocks=(
            r"Ratio H.L normalized (?!.*__\d$)(.+)",
            r"Intensity ([LH] (?!.*__\d$).+)",
            r"Intensity (?![LH]$|.*__\d$)(.+)",
        ),
    ),
    _MAXQUANT,
    DIANN,
    replace(
        DIANN,
        signature=("Genes", r".+\.(?:raw|d|mzml|wiff|dia)"),
        blocks=(r"(.+\.(?:raw|d|mzml|wiff|dia))",),
    ),
    Vendor(
        "FragPipe TMT",
        signature=("Index", "ReferenceIntensity"),
        feature_names=("Index",),
        scale="log",
        plex="",
    ),
    Vendor(
        "FragPipe",
        signature=("Protein ID", "Entry Name|Protein Probability|Combined .*"),
        feature_names=("Modified Sequence", "Peptide Sequence", "Protein ID", "Protein"),
        blocks=("(.+) MaxLFQ Intensity", "(.+) Razor Intensity", "(.+?)(?<! Unique)(?<! Total) Intensity"),
        gaps=("0",),
        flags={"Protein": "contam_|rev_"},
        scale="intensity",
    ),
    SPECTRONAUT,
    replace(
        _DISCOVERER,
        signature=(*_DISCOVERER.signature, r"Abundance.* F\d+:? 1[123]\d[NC]?\b.*"),
        plex=r"(F\d+).*",
    ),
    _DISCOVERER,
    Vendor(
        "Progenesis",
        signature=("Max fold change|Anova.*",),
        marked=("", "Normali[sz]ed abundance"),
        feature_names=("Compound", "Sequence", "Accession"),
        gaps=("0",),
        scale="intensity",
    ),
    Vendor(
        "MS-DIAL",
        signature=("Alignment ID", "Average Rt.*"),
        marked=("File type", "Sample|Blank|QC|Standard"),
        feature_names=("Alignment ID",),
        gaps=("0",),
        scale="intensity",
    ),
    Vendor(
        "MZmine",
        signature=("row ID|id", "(row )?m.?z"),
        feature_names=("row ID", "id"),
        blocks=("(.+) Peak area", "(.+) Peak height", "datafile.(.+).area", "datafile.(.+).height"),
        gaps=("0",),
        scale="intensity",
    ),
    # Between "npeaks" and the samples stands a count for each class, which only its numbers give away.
    Vendor(
        "XCMS",
        signature=("mzmin", "rtmin", "npeaks"),
        feature_names=("name",),
        gaps=("0",),
        scale="intensity",
    ),
    Vendor(
        "Metabolon",
        signature=("BIOCHEMICAL( NAME)?|COMP ID",),
        feature_names=("BIOCHEMICAL", "BIOCHEMICAL NAME"),
        marked=("SAMPLE NAME|(CLIENT|PARENT SAMPLE) (IDENTIFIER|ID|NAME)", ".+"),
        scale="intensity",
    ),
)

# Reports with one row per run and feature: the titles that give them away, and what to use instead.
_LONG_REPORTS = (
    ({"Run", "Precursor.Quantity"}, "DIA-NN's long report; use its report.pg_matrix.tsv"),
    ({"R.FileName", "PG.Quantity"}, "Spectronaut's long report; export a run pivot report"),
    ({"Raw file", "Protein group IDs"}, "MaxQuant's long report; use its proteinGroups.txt or peptides.txt"),
)

# This one is known by the row of labels under its header.
METABOANALYST = Vendor("MetaboAnalyst", gaps=("0",))


def refusal_for(titles: Collection[str]) -> str | None:
    """Say what a long report is and what to use instead, for one that cannot be pivoted."""
    return next((advice for signature, advice in _LONG_REPORTS if signature.issubset(titles)), None)

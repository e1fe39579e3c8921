"""What a name suggests about a column or a sample."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from wideimpute.arrays import Bools

# These patterns apply to `words(name)`.
_WHO = "sample|subject|patient|participant|animal|mouse|donor|case|record|row|specimen|study|person"
IDENTIFIER = re.compile(
    r"|unnamed 0|index( level \d+)?|idx|nr|eid|mrn|seqn|rid|ptid"
    r"|(.* )?(id|bar ?code|identifier|identification|sample name)"
    rf"|({_WHO})s?( ?(id|no|nr|num|number|name|code|index))?"
)
_CODE = r"( ?(id|no|nr|num|number|name|code|bar ?code))?"
SUBJECT = re.compile(
    rf"(subject|subj|patient|participant|donor|individual|volunteer|person|animal|mouse|rat|pair){_CODE}"
    r"|(case|pat|pt) ?id|ptid|usubjid|mrn|rid|eid"
)
BATCH = re.compile(
    rf"((\w+ )?batch|((assay|sample|kit|ms|tmt|det) )?plate|((tmt|itraq) ?)?plex|tmt ?(set|mixture)){_CODE}"
    r"|run ?day"
)
DESIGN = re.compile(
    r"(group|condition|batch|plate|well|replicate|cohort|visit)( (no|nr|number|position))?"
    r"|(run|injection)( (order|no|number))?|order|(.* )?date( .*)?|time ?point"
    r"|(sample|injection) (volume|amount)|plate production no"
)
GROUP = re.compile(
    r"y|(label|class|target|outcome|diagnosis|group|grouping|condition|phenotype|factor)(s|es)?"
)
PLATE = re.compile(r".*(plate|batch|kit|run).*")
MOLECULES = (
    "gene|protein|peptide|metabolite|compound|feature|probe|probeset|analyte|lipid|transcript|otu|asv|entrez"
    "|cpg|mirna|molecule|biochemical|taxon"
)
COVARIATES = "age|bmi|weight|height|sex|gender|dose|score|stage|grade|years|sbp|dbp"
SUMMARIES = "total|totals|sum|mean|average|median|stdev|stddev|std dev"
FEATURE_AXIS = re.compile(
    rf"({MOLECULES})s?( ?(id|ids|name|names|symbol|group|groups))?|id ref|accession|wave(length|number)"
)
LIMIT = re.compile(r"((plate|max) )?(l?lo[dq]|mdl|(lower )?limit( of \w+)?|(detection|quanti\w+) limit)\b.*")
# What is undetected is also below the limit of quantification, but not the other way round.
DETECTION_LIMIT = re.compile(rf"(?!.*(loq|quanti|upper))({LIMIT.pattern})")
QUANTIFICATION_LIMIT = re.compile(rf"(?=.*(loq|quanti))({LIMIT.pattern})")
UPPER_LIMIT = re.compile(r"(ulo[dq]|upper limit)\b.*")
DESCRIPTOR = re.compile(
    r"uloq\b.*|units?|(p|q) ?value|fdr|score|length|start|end|chr|peptides|coverage"
    r"|(row |average )?(m ?z|rt|retention time|mass|mw|mol weight|charge)( ?(min|max|med|s|sec|da))?"
    rf"|(grand )?({SUMMARIES})|sd|cv"
)
CONTROL = re.compile(
    r"((pooled|pool|process|solvent|extraction|method|calibration) )?"
    r"(qc|blank|standard|std|quality control|calibrator|zero sample|background)s?"
    r"( ?(pool|sample|level|low|mid|high|l|s))?( ?\d+)*|cal ?\d|(sample|plate) control"
)
_CONTROL_GROUP = re.compile(r"\b(controls?|ctrls?|ctl|healthy|hc|wild ?type|wt)\d*\b")
_BASELINE = re.compile(
    r"\b(normal|placebo|vehicle|dmso|untreated|sham|mock|baseline|reference|naive|unaffected|benign|negative|neg)\b"
    r"|^(no|non|not|none)\b|^nonresponder|^(pre|before)( (treatment|dose|op))?$"
)
CONTROL_IN_NAME = re.compile(r"(.* )?(qc|blank)\d*( .*)?")
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[A-Z][a-z]{2})")
_LETTERS = re.compile(r"[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
_RUN_ENDING = re.compile(r"(\.(raw|d|wiff2?|mzml|mzxml|dia|htrms|cdf))+$", re.IGNORECASE)


@lru_cache(maxsize=2**16)
def words(name: str) -> str:
    """Return "sample id" for SampleID, sample_id and Sample.Id alike."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", name))).lower()


def is_named(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(words(name)) is not None


def are_named(pattern: re.Pattern[str], names: Iterable[str]) -> Bools:
    return np.array([pattern.fullmatch(words(name)) is not None for name in names], bool)


def is_code(name: str) -> bool:
    """Tell names such as S104 and TP53, which hold no word and so need no closer look."""
    return (
        name.isalnum()
        and name[-1].isdigit()
        and (name.isupper() or not name[1:2].isalpha() or name.islower())
    )


def shape(name: str) -> str:
    """Return what names of one series share: "a_0" for WT_1 and KO_12 alike."""
    return _DIGITS.sub("0", _LETTERS.sub("a", name))


def run_name(name: str) -> str:
    """Return a sample's name without the folder and extension of its raw file."""
    if "\\" in name or name.startswith("/") or _RUN_ENDING.search(name):
        return _RUN_ENDING.sub("", re.split(r"[\\/]", name.rstrip("\\/"))[-1])
    return name


def run_names(names: Sequence[str]) -> list[str]:
    """Shorten each name as `run_name` does, unless that would make two different names alike."""
    short = {name: run_name(name) for name in names}
    counts = Counter(short.values())
    return [short[name] if counts[short[name]] == 1 else name for name in names]


def unlike_a_control(group: str) -> tuple[bool, bool]:
    """Sort a control group first: it is the reference, and never the positive class."""
    return not _CONTROL_GROUP.search(words(group)), not _BASELINE.search(words(group))

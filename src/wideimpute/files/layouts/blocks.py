"""What titles say of columns beside samples: descriptors, and blocks of one quantity or another."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from os.path import commonprefix

import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data import names, selection

# Each of these matches one word.
_QUANTITY = re.compile(
    r"intensity|intensities|area|height|abundances?|lfq|i?baq|counts?|reads|tpm|fpkm|rpkm|cpm|quantity"
    r"|ratio|signal|beta|conc|concentration|amount|expression"
)
_TREATMENT = re.compile(
    r"raw|norm|normali[sz]ed|scaled|log\d*|corrected|imputed|unique|total|razor|spectral|peak|ms\d"
)
# These apply to `words(title)`. No sample is called so.
_DESCRIPTOR = re.compile(
    r"(.* )?(mean|average|averages|avg|ave|median|stdev|stddev|std ?dev|standard deviation|variance|rsd|anova"
    r"|fold ?change|log ?2? ?fc|(p|q) ?val(ue)?s?|p ?adj|fdr|pubchem|chemspider|entrez|npeaks|sortorder"
    r"|reference intensity|ref d?int|study variable|(group|grouped) (area|cv)|m z|mz(?! (ml|xml|data)))( .*)?"
    r"|(.* )?(sd|se|sem|cv|sum|l?fc|cas|position|retention|mass)( \D*)?"
    r"|(min|max|minimum|maximum)( (?!lfq)\D*)?|(number|no|nr|num|n) (of .*|psms?)"
    r"|n|t|b|f|stat|fold|tstat|rank|pos|strand|pcgroup|ms level"
)
_HEADING = re.compile(r"average|mean|stdev|sd|raw|normali[sz]ed")
# A sample might be called so. These are descriptors only if their numbers are unlike the samples'.
_SUSPECT = re.compile(
    r"(.* )?(c?score|scores|prob|probability|peptides?|psms?|precursors|sequences?|coverage|length|weight|mw"
    r"|rt|ri|ccs|charge|error|ppm|snr|fill|missing|detection|completeness|start|end|stop|width|fwhm|index"
    r"|number|nr|num|rank|id|ids|fraction|similarity|pep|evidence|l?fc|position|retention|mass)( .*)?"
)


@lru_cache(maxsize=2**12)
def _split(title: str) -> tuple[tuple[str, ...], str]:
    """Return the words that tell a title's quantity, and the rest, which tells its sample."""
    words = names.words(title).split()
    quantity = tuple(word for word in words if _QUANTITY.fullmatch(word) or _TREATMENT.fullmatch(word))
    return quantity, " ".join(word for word in words if word not in quantity)


def names_a_quantity(title: str) -> bool:
    return any(map(_QUANTITY.fullmatch, _split(title)[0]))


def are_descriptors(titles: Sequence[str]) -> Bools:
    """Mark the titles that cannot be samples' names."""
    kinds = (names.LIMIT, names.DESCRIPTOR, names.FEATURE_AXIS, names.IDENTIFIER)
    marked = np.zeros(len(titles), bool)
    for position, title in enumerate(titles):
        if names.is_code(title):
            continue
        bare_quantity = names_a_quantity(title) and _split(title)[1] in ("", "i", "max")
        marked[position] = bare_quantity or any(names.is_named(kind, title) for kind in (_DESCRIPTOR, *kinds))
    # Samples A, B and C are no statistics.
    letters = np.array([len(title) == 1 for title in titles], bool)
    if (letters & ~marked).any():
        marked &= ~letters
    return marked


def are_suspect(titles: Sequence[str]) -> Bools:
    """Mark the titles that suggest a descriptor, or that lack the quantity which most others name."""
    suspect = np.array(
        [not names.is_code(title) and names.is_named(_SUSPECT, title) for title in titles], bool
    )
    quantities = np.array([not names.is_code(title) and names_a_quantity(title) for title in titles], bool)
    return suspect | ~quantities if (quantities & ~suspect).sum() > 1 else suspect


def families(titles: Sequence[str]) -> list[Ints]:
    """Group the titles by the quantity that they name. Each group has several."""
    groups = defaultdict(list)
    for position, title in enumerate(titles):
        groups[() if names.is_code(title) else _split(title)[0]].append(position)
    return [np.array(group) for group in groups.values() if len(group) > 1]


def rival_blocks(titles: Sequence[str]) -> list[Ints]:
    """Return the blocks that measure the same samples in different ways, if there are several."""
    rivals: dict[int, Ints] = {}
    for pair in combinations(families(titles), 2):
        first, second = ([titles[position] for position in group] for group in pair)
        shared = {_split(title)[1] for title in first} & {_split(title)[1] for title in second}
        differing = set(_split(first[0])[0]) ^ set(_split(second[0])[0])
        both_named = (
            names_a_quantity(first[0])
            and names_a_quantity(second[0])
            and any(map(_QUANTITY.fullmatch, differing))
        )
        if len(shared) > 1 or both_named:
            rivals |= {int(group[0]): group for group in pair}
    return [rivals[start] for start in sorted(rivals)] or _repeated_runs(titles) or _qualified(titles)


def _repeated_runs(titles: Sequence[str]) -> list[Ints]:
    """Find a run of three or more names that comes again, also as pandas numbers it: a.1, b.1, c.1."""
    known = set(titles)
    stems = [
        stem if (stem := title.removesuffix(".1").removesuffix(".2")) in known else title for title in titles
    ]
    counts = Counter(stems)
    repeated = [position for position, stem in enumerate(stems) if counts[stem] > 1]
    run = [stems[position] for position in repeated]
    size = len(set(run))
    if size < 3 or len(run) < len(titles) / 2 or run != run[:size] * (len(run) // size):
        return []
    return np.split(np.array(repeated), len(run) // size)


def _qualified(titles: Sequence[str]) -> list[Ints]:
    """Find titles that come again with one more word: "a1 Ratio", "a1 Unshared Ratio"."""
    named = {
        n: tuple(names.words(title).split()) for n, title in enumerate(titles) if not names.is_code(title)
    }
    plain = {words: n for n, words in named.items() if names_a_quantity(titles[n])}
    pairs = defaultdict(list)
    for words, position in plain.items():
        for cut, word in enumerate(words):
            if not word.isdecimal() and (shorter := plain.get(words[:cut] + words[cut + 1 :])) is not None:
                pairs[word].append((shorter, position))
    found = [np.array(group).T for group in pairs.values() if len(group) > 1]
    return [found[0][0], *(longer for _, longer in found)] if found else []


def one_block(titles: Sequence[str]) -> Ints:
    """Return the titles that are most likely of one quantity, in whichever way the table lies."""
    likely: Ints = np.flatnonzero(~are_descriptors(titles))
    groups = families([titles[position] for position in likely])
    named = [likely[group] for group in groups if names_a_quantity(titles[int(likely[group[0]])])]
    return max(reversed(named), key=len, default=likely)


def selector_for(block: Ints, titles: Sequence[str]) -> str:
    """Spell a value of `features` that picks these columns among the titles."""
    own = [titles[column] for column in block]
    prefix = commonprefix(own)  # noqa: RUF071
    suffix = commonprefix([title[len(prefix) :][::-1] for title in own])[::-1]  # noqa: RUF071
    for selector in (f"{prefix}*{suffix}", f"{own[0]}:{own[-1]}"):
        if selection.find(selector, titles) == block.tolist():
            return selector
    if block[-1] - block[0] == len(block) - 1:
        return f"#{block[0] + 1}:#{block[-1] + 1}"
    return ",".join(f"#{column + 1}" for column in block)


def tells_quantity(heading: str) -> bool:
    """Tell a heading such as "Raw abundance" or "Stdev" from one that names a group of samples."""
    return names_a_quantity(heading) or names.is_named(_HEADING, heading)

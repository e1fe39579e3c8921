"""Which lines of a sheet are samples, and which are what is known of them."""

from dataclasses import dataclass, field

from wideimpute.arrays import Bools, Ints


@dataclass(frozen=True)
class Axes:
    """Lines and variables are positions in the sheet: rows and columns, or the other way round.

    Attributes
    ----------
    samples
        The lines that are samples.
    descriptors
        Lines that describe the features and are no samples, with their labels.
    described
        Marks the variables that, by their place, describe the samples and are no features.
    declared
        Whether the layout says that all other variables are features, whatever their names.
    naming
        The line that gives the features their names, where the header does not.
    matched_selectors
        Selectors that picked among the samples' columns, and so need match no feature.
    """

    samples: Ints
    variables: Ints
    variable_names: list[str]
    sample_names: list[str] | None
    descriptors: dict[int, str]
    described: Bools
    declared: bool
    naming: int | None = None
    matched_selectors: frozenset[str] = field(default_factory=frozenset)

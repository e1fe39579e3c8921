"""The `differential` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from wideimpute.cli.options import DEFAULT_READING, Quiet, Reading
from wideimpute.cli.terminal import printable, progress_bar, say
from wideimpute.errors import InputError


def differential(
    table: Path,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    formula: str | None = None,
    reference: str | None = None,
    contrast: tuple[str, ...] = (),
    normalize: Literal["median", "none"] = "median",
    scale: Literal["auto", "log", "linear"] = "auto",
    min_change: float | None = None,
    reading: Reading = DEFAULT_READING,
    quiet: Quiet = False,
) -> None:
    """Find the features that differ between groups.

    Name the groups with --target, or give a --formula. Gaps count as evidence, so do not fill them first.

    Parameters
    ----------
    table
        The table, with its gaps.
    output
        The folder for results.csv and report.html. By default the table's name with -differential.
    formula
        The model, such as "group + age" or "group * sex". The target, or else the first variable, is
        tested, with its interactions.
    reference
        The level that the others are compared with. By default one named like a control, or the first.
    contrast
        What to test instead: A-B for two levels, or another variable of the formula. Repeat it for more.
    normalize
        Whether to remove each sample's median offset.
    scale
        Whether to take logarithms, which makes estimates log2 fold changes.
    min_change
        Smaller changes count as none in the q-values. By default 0.25 for log2 values.
    """
    from wideimpute import api
    from wideimpute.cli.summary import reading_lines
    from wideimpute.files import read_table
    from wideimpute.files.formats.decoding import stem_and_ending
    from wideimpute.inference.formula import formula_columns

    data = read_table(table, **vars(reading))
    # A covariate that holds numbers reads as a feature, until it is set aside.
    if covariates := [name for name in formula_columns(formula or "") if name in data.columns]:
        data = read_table(table, **vars(replace(reading, exclude=(*reading.exclude, *covariates))))
    say(*reading_lines(data, filling=False), quiet=quiet)
    if data.annotations is None or data.annotations.columns.empty:
        raise InputError(
            "nothing says which sample is in which group: give --annotations FILE and --target COLUMN"
        )
    with progress_bar("Testing", quiet):
        result = api.differential(
            data,
            None,
            formula,
            reference=reference,
            contrast=contrast,
            normalize=normalize,
            scale=scale,
            min_change=min_change,
        )
    folder = output or Path(f"{stem_and_ending(table)[0]}-differential")
    result.save(folder)
    if quiet:
        say(*result.cautions)
        return
    print(*map(printable, str(result).split("\n")), sep="\n", flush=True)
    say(f"Wrote {folder / 'results.csv'} and {folder / 'report.html'}")

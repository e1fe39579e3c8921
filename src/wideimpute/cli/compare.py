"""The `compare` command."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from wideimpute.cli.options import DEFAULT_READING, Jobs, Quiet, Reading, Seed
from wideimpute.cli.studies import Cluster, Folder, listing
from wideimpute.cli.terminal import printable, progress_bar, say
from wideimpute.data.selection import UnknownColumnError, find
from wideimpute.errors import listed, option
from wideimpute.files.options import ReadOptions

if TYPE_CHECKING:
    from wideimpute.data.table import Roles, Table


def compare(
    table: Path,
    /,
    *,
    output: Folder = None,
    event: str | None = None,
    groups: str | None = None,
    positive: str | None = None,
    methods: tuple[str, ...] | None = None,
    rates: tuple[str, ...] | None = None,
    mechanism: str = "imitate",
    scale: Literal["auto", "log", "linear"] = "auto",
    replicates: int | None = None,
    max_features: int = 2500,
    reading: Reading = DEFAULT_READING,
    cluster: Cluster = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Find which imputation method suits a table.

    Known cells are hidden and filled by each method. With --target, a model of that outcome is scored
    too: of classes, of a number, or with --event of survival.

    Parameters
    ----------
    table
        The table to judge the methods on.
    event
        The column that tells whether the time in --target ended in the event (1) or was censored (0).
    groups
        A column of subjects or sites, each of which stays on one side of a split. By default the
        subject, or else near-duplicate samples. "none" splits samples singly.
    positive
        The positive one of two classes. By default the greater number, the name that is no control, or
        the rarer name. With --event, the value that marks an event.
    methods
        With commas. By default auto, lasso, elastic-net, svm, cart, knn, mean, half-minimum and none.
        On request, median and forest.
    rates
        Shares of the observed cells to hide. By default 0,0.1,0.3,0.5; 0 scores the table's own gaps.
    mechanism
        How cells are hidden: imitate (the table's own gaps), mcar, mar or mnar.
    scale
        The scale that all methods model. By default it is decided from the table.
    replicates
        The number of random splits. By default 20, or as few as 5 for a large table without a target.
    max_features
        Judge a wider table on a random sample of this many features. 0 keeps all.
    """
    from wideimpute import api
    from wideimpute.cli.summary import reading_lines
    from wideimpute.files.formats.decoding import stem_and_ending

    if event is not None:
        reading = replace(reading, target=(*reading.target, event))
    data = _read(table, reading, event)
    if groups is not None and groups in data.columns:
        reading = replace(reading, exclude=(*reading.exclude, groups))
    say(*reading_lines(data), quiet=quiet)
    folder = output or Path(f"{stem_and_ending(table)[0]}-comparison")
    with progress_bar("Comparing", quiet) as progress:
        result = api.compare(
            data,
            _target(data.roles, event),
            event=event,
            groups=groups,
            positive=positive,
            methods=None if methods is None else listing(methods),
            rates=None if rates is None else listing(rates),
            mechanism=mechanism,
            scale=scale,
            replicates=replicates,
            max_features=max_features,
            random_state=seed,
            n_jobs=jobs,
            output=folder,
            cluster=cluster,
            progress=progress,
            command=_impute_command(table, _without_names(reading, data.shape[0], groups)),
        )
    if quiet:
        say(*result.failures)
        return
    result = replace(result, command=_impute_command(table, reading))
    print(*map(printable, str(result).split("\n")), sep="\n", flush=True)
    if pairs := result.comparison.cohort.near_duplicates(
        apart=result.comparison.cohort.grouping.source != "repeats"
    ):
        names = data.sample_labels
        say("Near-duplicates: " + listed([f"{names[one]} and {names[other]}" for one, other in pairs]))
    if not data.roles.outcomes and data.roles.group is not None:
        say(f"To score a classifier as well, add --target {shlex.quote(data.roles.group)}.")
    say(f"Wrote {folder / 'report.html'}, with the scores and figures beside it.")


def _read(table: Path, reading: ReadOptions, event: str | None) -> "Table":
    """Read the table. The event is set aside as a target, but an error names it as it was typed."""
    from wideimpute.files import read_table

    try:
        return read_table(table, **vars(reading))
    except UnknownColumnError as error:
        if error.selector == event:
            error.setting = "event"
        raise


def _target(roles: "Roles", event: str | None) -> str | None:
    """Choose among several targets: the time beside an event, else the first that holds classes."""
    if event is None and roles.group in roles.outcomes:
        return roles.group
    events = [] if event is None else find(event, roles.outcomes)
    return next((name for place, name in enumerate(roles.outcomes) if place not in events), None)


def _without_names(reading: ReadOptions, n_samples: int, groups: str | None) -> ReadOptions:
    """Blank any --samples that picks samples or subjects one by one, since the page names none."""
    selections = []
    for selection in reading.samples:
        column, _, values = selection.partition("=")
        by_name = column == groups or 3 * len(values.split(",")) > n_samples
        selections.append(f"{column}=…" if by_name else selection)
    return replace(reading, samples=tuple(selections))


def _impute_command(table: Path, reading: ReadOptions) -> str:
    """Spell out the command that reads the table as this one did."""
    words = ["wideimpute", "impute", str(table)]
    for name, value in vars(reading).items():
        if value == getattr(DEFAULT_READING, name):
            continue
        if isinstance(value, bool):
            words.append(option(name, value))
            continue
        for item in map(str, value if isinstance(value, tuple) else [value]):
            words += [f"{option(name)}={item}"] if item.startswith("-") else [option(name), item]
    return shlex.join(words)

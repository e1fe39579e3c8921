"""The one decision on a table's scale: which columns are transformed, and which share a unit."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.data.table import Table, column_ranges
from wideimpute.errors import InputError, option
from wideimpute.preprocessing.bounds import Bounds, find_bounds
from wideimpute.preprocessing.intensities import favours_logs, is_one_assay, sharing_a_unit, some_columns
from wideimpute.preprocessing.standardisation import order_statistics
from wideimpute.preprocessing.transform import LINEAR, LOG, LOGIT, ROOT, Transform, identity
from wideimpute.stats.moments import mean_and_spread

SCALES = ("auto", "log", "linear")
_NEARLY_ALL = 0.9
_ROOT_SKEW = 0.8
_COMMON_ZEROS = 0.005
"""From this share of the cells on, zeros are a part of the data and no accident."""
_PILED_AT_ENDS = 0.02
"""With more of their cells at the very ends, shares are modelled as they are."""


class ScaleChoice(NamedTuple):
    name: str
    """"log" if the table's positive columns are modelled as logarithms, else "linear"."""
    transform: Transform
    shared: Bools
    """The block of columns in one unit, among which levels, loading and a detection limit are comparable."""


def decide_scale(
    table: Table,
    requested: str = "auto",
    bounds: Bounds | None = None,
    adaptive: bool = True,
    sharing: bool = True,
) -> ScaleChoice:
    """Follow the user, else the table's source, else the numbers.

    Only an `adaptive` method has the numbers judged, and gains roots and logits. Without
    `sharing`, no shared block is sought.
    """
    values = table.values
    bounds = find_bounds(table) if bounds is None else bounds
    least, greatest = column_ranges(values)
    measured = ~np.isnan(least) & ~bounds.whole
    measured[list(table.levels)] = False
    transform = identity(table.shape[1])
    # A column whose values differ only in their last digits would be constant after a root or logarithm.
    wide = greatest / 2 - least / 2 > 1e-6 * np.abs(greatest)
    scarce = (least == greatest) & (np.count_nonzero(~np.isnan(values), axis=0) <= 2)
    measured &= (least < greatest) | scarce
    free = requested == "auto" and adaptive
    if free and (measured & bounds.shares).sum() > measured.sum() / 2:
        _take_logits(values, measured & wide & bounds.shares, bounds, transform)
    open_ended = measured & (transform.power == LINEAR)
    positive = open_ended & (wide | scarce) & (greatest > 0) & ((least == 0) | (least > 1e-100 * greatest))
    logged = _is_logged(table, requested, adaptive, positive, open_ended)
    if logged:
        _take_logs(values, positive, least, transform)
    shared = np.zeros(table.shape[1], bool)
    if sharing:
        commonest = max((LOG, LOGIT, LINEAR), key=lambda power: np.sum(measured & (transform.power == power)))
        alike = np.flatnonzero(measured & (transform.power == commonest))
        part = transform.take(alike)
        modelled = part.forward(some_columns(values, alike))
        shared[alike] = sharing_a_unit(modelled, part.origins(), vouched=table.assay.scale is not None)
    if free:
        _take_roots(values, measured & wide & ~shared & (transform.power == LINEAR), transform)
    return ScaleChoice("log" if logged else "linear", transform, shared)


def _is_logged(table: Table, requested: str, adaptive: bool, positive: Bools, measured: Bools) -> bool:
    mostly_positive = positive.sum() > measured.sum() / 2
    if requested == "log" and measured.any() and not mostly_positive:
        raise InputError(
            f"{option('scale', 'log')} needs positive values, but column "
            f"{table.columns[np.argmax(measured & ~positive)]!r} and most others have negative ones; "
            "they may be logarithms already"
        )
    if requested != "auto":
        return requested == "log"
    if not mostly_positive or table.assay.scale == "log":
        return False
    if table.assay.scale == "intensity":
        return True
    columns = np.flatnonzero(positive)
    if not adaptive or not favours_logs(table.values, columns):
        return False
    # Beside many columns of either sign, the positive ones must plainly come from one assay.
    return bool(len(columns) >= _NEARLY_ALL * measured.sum()) or is_one_assay(table.values, columns)


def _take_logs(values: Floats, columns: Bools, least: Floats, transform: Transform) -> None:
    with_zeros = columns & (least == 0)
    if with_zeros.any():
        cells = some_columns(values, np.flatnonzero(columns), 2000)
        above = cells[cells > 0]
        if np.sum(cells == 0) >= _COMMON_ZEROS * len(above):
            transform.offset[columns] = min(1.0, np.median(above))
        else:
            # A stray zero then lies just under the table's faintest values, and drags no feature down.
            own = np.fmin.reduce(np.where(values[:, with_zeros] > 0, values[:, with_zeros], np.nan))
            transform.offset[with_zeros] = np.minimum(own, np.quantile(above, 0.01)) / 2
    transform.power[columns] = LOG
    transform.unit[columns] = (least + transform.offset)[columns]


def _take_logits(values: Floats, columns: Bools, bounds: Bounds, transform: Transform) -> None:
    if not columns.any():
        return
    lower = bounds.lower[columns]
    width = bounds.upper[columns] - lower
    shares = (values[:, columns] - lower) / width
    distances = np.minimum(shares, 1 - shares)
    inside = distances[distances > 0]
    at_ends = np.sum(distances == 0)
    if at_ends >= _PILED_AT_ENDS * len(inside):
        return
    margin = np.quantile(inside, 0.01) * width if at_ends else 0.0
    transform.power[columns] = LOGIT
    transform.offset[columns] = margin - lower
    transform.unit[columns] = width + 2 * margin


def _take_roots(values: Floats, candidates: Bools, transform: Transform) -> None:
    """Take square roots of the skewed columns of one sign."""
    columns = np.flatnonzero(candidates)
    if not len(columns):
        return
    ordered = order_statistics(values[:, columns])
    low, high = ordered.usual_low, ordered.usual_high
    # Where many cells sit at one end, as in a column of 0 and 1, squaring a predicted root would bias it.
    rising = (ordered.least >= 0) & (ordered.lower_quartile > ordered.least)
    falling = (ordered.greatest <= 0) & (ordered.upper_quartile < ordered.greatest)
    roots = (rising | falling) & (low < high)
    inner = np.clip(values[:, columns[roots]], low[roots], high[roots])
    centre, spread = mean_and_spread(inner)
    inner = (inner - centre) / spread
    roots[roots] = np.nanmean(inner * inner * inner, axis=0) * np.where(rising[roots], 1, -1) > _ROOT_SKEW
    transform.power[columns[roots]] = ROOT
    transform.unit[columns[roots]] = np.where(rising, high, low)[roots]

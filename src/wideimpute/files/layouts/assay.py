"""What a file's layout says of its numbers."""

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.data.table import Assay
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.options import ReadOptions

_LARGEST_LOGARITHM = 100


def assay_of(grid: Grid, values: Floats, options: ReadOptions) -> Assay:
    vendor = grid.vendor
    scale = vendor.scale if vendor else grid.sheet.assay.scale
    if scale and values.size:
        # People take logarithms, or undo them, and leave the titles as they were.
        large = np.fmax.reduce(values, axis=None) > _LARGEST_LOGARITHM
        ratios = grid.transposed and grid.outline.titles[grid.axes.samples[0]].startswith("Ratio")
        raw = large and not ratios and not np.fmin.reduce(values, axis=None) < 0
        scale = scale if (raw if scale == "intensity" else not large) else None
    return Assay(
        scale=scale,
        zero_is_gap=0 in grid.marks.numbers or grid.sheet.assay.zero_is_gap,
        plexed=vendor is not None and vendor.plex is not None,
        na_values=options.na_values,
    )

"""The size of the local form's models in each sweep."""

from wideimpute.kernels.prior import MOST_STEPPED, Plan

_DUAL = -1
MOST_DUAL_ROWS = 600
_MOST_UNFACTORED_COLUMNS = 256
_MOST_WIDE_DUAL_ROWS = 112
"""In the dual form a model holds two numbers per row, which adds up over very many columns."""
_MOST_THOROUGH_CELLS = 2_000_000
"""A third sweep gains about 1% on real tables and doubles the time, which up to this size is seconds."""
_ROWS_FOR_MORE_FACTORS = 256
_ROWS_PER_STEP = 64
_FEWEST_STEPPED = 4
"""With too few rows for this many, soft steps cost more accuracy than they give."""


def plan_sweep(rows: int, width: int, sweep: int) -> Plan:
    """The first sweeps only give the later ones a start, so their models are small and rough.

    Their sizes make the terms fill whole lanes.
    """
    others = max(width - 1, 1)
    stepped = min(rows // _ROWS_PER_STEP, MOST_STEPPED) if rows >= _FEWEST_STEPPED * _ROWS_PER_STEP else 0
    paired = 8 if rows <= MOST_DUAL_ROWS else 12
    if sweep == 0:
        plan = Plan(15, 0, 0, 16, True)
    elif sweep == 1 and rows > width:
        plan = Plan(31, stepped, 8, 32, True)
    elif sweep == 1:
        plan = Plan(31, 0, 0, 32, True)
    elif others <= _MOST_UNFACTORED_COLUMNS:
        plan = Plan(others, stepped, paired, 0)
    else:
        plan = Plan(128, stepped, paired, _DUAL if rows <= MOST_DUAL_ROWS else 128)
    return Plan(min(plan.neighbours, others), min(plan.stepped, others), min(plan.paired, others), *plan[3:])


def plan_wide_sweeps(rows: int, width: int) -> list[Plan]:
    """Return the sweeps of a very wide table. Any further ones repeat the last."""
    first, second = Plan(15, 0, 0, 16, True, 1), Plan(31, 0, 0, 32, True, 1)
    if rows > MOST_DUAL_ROWS:
        return [first, second, Plan(59, 0, 8, 128, False, 1)]
    if rows * width > _MOST_THOROUGH_CELLS:
        return [first, Plan(31, 0, 0, 32 if rows < _ROWS_FOR_MORE_FACTORS else 64, False, 1)]
    return [first, second, Plan(79, 0, 0, _DUAL if rows <= _MOST_WIDE_DUAL_ROWS else 48, False, 2)]

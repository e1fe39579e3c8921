"""The features' cells as one matrix."""

from collections import Counter
from typing import Any

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.errors import InputError, option
from wideimpute.files.layouts.cells import is_censored
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.suspects import refuse_codes
from wideimpute.files.options import see
from wideimpute.files.sheet import DECIMAL
from wideimpute.files.tokens import GAP, INFINITE, WORD, parse_number


def numeric_values(grid: Grid, samples: Ints, variables: Ints) -> tuple[Floats, Bools, Counter[str]]:
    """Return the numbers, the features written as integers, and a count of each mark for a gap."""
    kinds = grid.block(grid.kinds, samples, variables)
    codes = grid.block(grid.codes, samples, variables)
    _refuse_strays(grid, samples, variables, (kinds == WORD) | (kinds == INFINITE))
    is_float32 = grid.sheet.is_float32
    narrow = is_float32 is not None and is_float32[samples if grid.transposed else variables].all()
    dtype: Any = np.float32 if narrow else np.float64
    values: Floats = grid.block(grid.numbers, samples, variables).astype(dtype, order="C")
    counts = np.bincount(codes[kinds <= GAP])
    marks = Counter({grid.sheet.words.texts[code]: int(counts[code]) for code in np.flatnonzero(counts)})
    for number in grid.marks.numbers:
        marked = values == number
        values[marked] = np.nan
        marks[f"{number:g}"] += int(marked.sum())
    refuse_codes(grid, samples, variables, values)
    observed = ~np.isnan(values)
    # Rounding could carry the fill of a censored cell to its limit.
    fractional = ((codes == DECIMAL) & observed).any(axis=0) | grid.censored(samples, variables)
    return values, observed.any(axis=0) & ~fractional, +marks


def _refuse_strays(grid: Grid, samples: Ints, variables: Ints, strays: Bools) -> None:
    if not strays.any():
        return
    row, column = np.unravel_index(strays.argmax(), strays.shape)
    line = samples[row]
    variable = variables[column]
    word = grid.sheet.words.texts[grid.codes[line, variable]]
    others = f" ({strays.sum() - 1:,} more such cells follow)" if strays.sum() > 1 else ""
    if grid.kinds[line, variable] == INFINITE:
        problem = "is infinite"
        cure = f"make it a gap with {option('na_values')}"
    elif parse_number(word, "," if grid.sheet.decimal == "." else ".") is not None:
        problem = f"has another decimal mark than {grid.sheet.decimal!r}"
        cure = f"see {see('decimal')}"
    else:
        problem = "is not a number"
        cure = f"see {see('na_values', 'exclude', 'categorical')}"
    raise InputError(f"{grid.place(line, variable)}: {word[:60]!r} {problem}{others}; correct it, or {cure}")


def categorical_values(grid: Grid, samples: Ints, variables: Ints) -> tuple[Floats, list[dict[str, Any]]]:
    """Return positions among each feature's levels, and the levels: as text, and as the file holds them."""
    values = np.empty((len(samples), len(variables)))
    levels = []
    for column, (variable, texts) in enumerate(zip(variables, grid.texts(samples, variables).T, strict=True)):
        kinds = grid.kinds[samples, variable]
        numeric = not (kinds == WORD).any() and (kinds > WORD).any()
        numbers = grid.numbers[samples, variable]
        missing = grid.marks.among_labels(texts, numbers) | (numeric & (kinds <= GAP))
        # Among numbers, 1 and 1.0 are one level.
        keys = numbers if numeric and not is_censored(kinds).any() else texts
        _, firsts, codes = np.unique(keys[~missing], return_index=True, return_inverse=True)
        values[missing, column] = np.nan
        values[~missing, column] = codes
        places = [
            (variable, line) if grid.transposed else (line, variable) for line in samples[~missing][firsts]
        ]
        cells = [grid.sheet.cells(row, [position])[0] for row, position in places]
        levels.append(dict(zip(texts[~missing][firsts], cells, strict=True)))
    return values, levels

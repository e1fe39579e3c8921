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


def numeric_values(grid: Grid, lines: Ints, variables: Ints) -> tuple[Floats, Bools, Counter[str]]:
    """Return the numbers, the features written as integers, and a count of each mark for a gap."""
    kinds = grid.block(grid.kinds, lines, variables)
    codes = grid.block(grid.codes, lines, variables)
    _refuse_strays(grid, lines, variables, (kinds == WORD) | (kinds == INFINITE))
    singles = grid.sheet.singles
    single = singles is not None and singles[lines if grid.transposed else variables].all()
    dtype: Any = np.float32 if single else np.float64
    values: Floats = grid.block(grid.numbers, lines, variables).astype(dtype, order="C")
    counts = np.bincount(codes[kinds <= GAP])
    marks = Counter({grid.sheet.words.texts[code]: int(counts[code]) for code in np.flatnonzero(counts)})
    for number in grid.marks.numbers:
        marked = values == number
        values[marked] = np.nan
        marks[f"{number:g}"] += int(marked.sum())
    refuse_codes(grid, lines, variables, values)
    observed = ~np.isnan(values)
    # Rounding could carry the fill of a censored cell to its limit.
    fractional = ((codes == DECIMAL) & observed).any(axis=0) | grid.censored(lines, variables)
    return values, observed.any(axis=0) & ~fractional, +marks


def _refuse_strays(grid: Grid, lines: Ints, variables: Ints, strays: Bools) -> None:
    if not strays.any():
        return
    row, column = np.unravel_index(strays.argmax(), strays.shape)
    line = lines[row]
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


def categorical_values(grid: Grid, lines: Ints, variables: Ints) -> tuple[Floats, list[dict[str, Any]]]:
    """Return positions among each feature's levels, and the levels: as text, and as the file holds them."""
    values = np.empty((len(lines), len(variables)))
    levels = []
    for column, (variable, texts) in enumerate(zip(variables, grid.texts(lines, variables).T, strict=True)):
        kinds = grid.kinds[lines, variable]
        numeric = not (kinds == WORD).any() and (kinds > WORD).any()
        numbers = grid.numbers[lines, variable]
        missing = grid.marks.among_labels(texts, numbers) | (numeric & (kinds <= GAP))
        # Among numbers, 1 and 1.0 are one level.
        keys = numbers if numeric and not is_censored(kinds).any() else texts
        _, firsts, codes = np.unique(keys[~missing], return_index=True, return_inverse=True)
        values[missing, column] = np.nan
        values[~missing, column] = codes
        places = [
            (variable, line) if grid.transposed else (line, variable) for line in lines[~missing][firsts]
        ]
        cells = [grid.sheet.cells(row, [position])[0] for row, position in places]
        levels.append(dict(zip(texts[~missing][firsts], cells, strict=True)))
    return values, levels

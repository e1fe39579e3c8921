"""Which vendor's layout a sheet has, and where that puts its measurements."""

from typing import NamedTuple

import numpy as np

from wideimpute.data import names
from wideimpute.errors import InputError
from wideimpute.files.layouts.header import band_row
from wideimpute.files.layouts.outline import Outline
from wideimpute.files.layouts.vendor import Vendor, pattern
from wideimpute.files.layouts.vendors import METABOANALYST, VENDORS, refusal_for
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import Sheet

_DESCRIBING_ROWS = 6
"""So many rows under the header may still describe its columns."""
_SIGNED_TITLES = 300
"""A wide table's signature lies within so many columns of either end."""


class Recognised(NamedTuple):
    vendor: Vendor
    columns: list[int]
    """Those of measurements, or none if the layout does not tell."""
    described_rows: int = 0
    """The rows at the top of the body that describe the samples."""


def recognise(sheet: Sheet, outline: Outline, options: ReadOptions) -> Recognised | None:
    if options.plain or outline.header is None or sheet.first_feature:
        return None
    if options.samples_in != "rows" and (advice := refusal_for(outline.titles)):
        raise InputError(f"{sheet.path} is {advice}")
    top = sheet.codes[: outline.rows[0] + _DESCRIBING_ROWS, 0].tolist()
    markers = {sheet.words.texts[code] for row, code in enumerate(top) if code > 0 and row != outline.header}
    titles = {*outline.titles[:_SIGNED_TITLES], *outline.titles[-_SIGNED_TITLES:]}
    for vendor in VENDORS:
        fits = options.samples_in in (None, vendor.samples_in)
        fits = fits and _all_match(vendor.markers, markers) and _all_match(vendor.signature, titles)
        if fits and (found := _measurements(vendor, sheet, outline)):
            return found
    if options.samples_in == "rows" or not has_label_row(sheet, outline):
        return None
    # Where values can be negative, as after a logarithm, zero is a value.
    negative = (sheet.numbers[outline.rows[0] + 1 :, outline.columns[0] + 1 :] < 0).any()
    return None if negative else Recognised(METABOANALYST, [])


def _all_match(patterns: tuple[str, ...], texts: set[str]) -> bool:
    return all(any(map(pattern(text).fullmatch, texts)) for text in patterns)


def _measurements(vendor: Vendor, sheet: Sheet, outline: Outline) -> Recognised | None:
    """Return the columns that meet all that the vendor says of them, if any do."""
    if vendor.sized:
        return _by_size(vendor, sheet, outline)
    marked = []
    if vendor.blocks:
        marked.append(vendor.block_columns(outline.titles))
    if vendor.after:
        ends = (n for n, title in enumerate(outline.titles) if pattern(vendor.after).fullmatch(title))
        start = next(ends, len(outline.titles)) + 1
        reordered = any(_all_match((title,), set(outline.titles[start:])) for title in vendor.signature)
        marked.append([] if reordered else list(range(start, len(outline.titles))))
    if vendor.marked:
        marked.append(_marked_columns(sheet, outline, *vendor.marked))
    if not marked:
        return Recognised(vendor, [])
    columns = sorted(set(outline.columns.tolist()).intersection(*marked))
    return Recognised(vendor, columns) if columns else None


def _marked_columns(sheet: Sheet, outline: Outline, label: str, mark: str) -> list[int]:
    for row in (*outline.band, *outline.rows[:_DESCRIBING_ROWS].tolist()):
        found, cells = band_row(sheet, row, len(outline.titles) if label else 0)
        if pattern(label).fullmatch(found):
            columns = [n for n, cell in enumerate(cells) if cell != found and pattern(mark).fullmatch(cell)]
            if columns:
                return columns
    return []


def _by_size(vendor: Vendor, sheet: Sheet, outline: Outline) -> Recognised | None:
    """GCT counts the features and samples, and from version 1.3 the descriptors of each."""
    sizes = sheet.numbers[(outline.header or 0) - 1, :4]
    sizes = sizes[~np.isnan(sizes)].astype(int).tolist()
    if len(sizes) not in (2, 4):
        return None
    _, _, descriptors, described = [*sizes, 1, 0][:4]
    return Recognised(vendor, outline.columns[1 + descriptors :].tolist(), described)


def has_label_row(sheet: Sheet, outline: Outline) -> bool:
    """Tell whether the first word under the header is one like Label, and stands there alone."""
    codes = sheet.codes[outline.rows[0], outline.columns]
    first = int((codes > 0).argmax())
    label = sheet.words.texts[max(codes[first], 0)]
    # Targeted kits have a row "Class" of compound classes in the same place, over samples in rows.
    coded = len(np.unique(sheet.numbers[outline.rows[0], outline.columns[codes < 0]])) > 1
    if not names.is_named(names.GROUP, label) or (codes[:first] < 0).any():
        return False
    if names.words(label) == "y" or (names.words(label) == "class" and not coded):
        return False
    below = sheet.codes[outline.rows[1:], outline.columns[first]]
    return not (below == codes[first]).any() and not any(
        names.is_named(names.GROUP, title) for title in outline.titles
    )

"""Which columns a name, a pattern or a range means."""

import re
from collections.abc import Hashable, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import translate

from wideimpute.errors import ON_COMMAND_LINE, InputError, listed, option

NONE = "none"
"""Given in place of a column, this denies the one that would be recognised."""


class UnknownColumnError(InputError):
    def __init__(self, setting: str, selector: str, names: Sequence[str]) -> None:
        super().__init__(setting, selector, names)
        self.setting = setting
        self.selector = selector
        self.names = names

    def __str__(self) -> str:
        given = option(self.setting, repr(self.selector) if ON_COMMAND_LINE.get() else self.selector)
        return f"{given} matches no column{suggestion(self.selector, self.names)}"


def find(selector: str, names: Sequence[str]) -> list[int]:
    """Return the positions that a name, a pattern or FIRST:LAST picks."""
    if selector in names:
        return [position for position, name in enumerate(names) if name == selector]
    for colon in re.finditer(":", selector):
        first, last = selector[: colon.start()], selector[colon.end() :]
        if (first or last) and all(end in names for end in (first, last) if end):
            start = names.index(first) if first else 0
            stop = len(names) - 1 - names[::-1].index(last) if last else len(names) - 1
            return list(range(min(start, stop), max(start, stop) + 1))
    # Brackets are common in names, as in "tau [ng/L]", so they are tried as themselves first.
    for pattern in (selector.replace("[", "[[]"), selector):
        matches = re.compile(translate(pattern)).match
        if found := [position for position, name in enumerate(names) if matches(name)]:
            return found
    return []


def split_lists(selectors: Iterable[str], names: Sequence[str]) -> list[str]:
    """Split at commas, except where the comma is part of a name."""
    return [
        part
        for selector in selectors
        for part in ([selector] if "," not in selector or find(selector, names) else selector.split(","))
        for part in [part.strip()]
    ]


def select(setting: str, selectors: Iterable[Hashable], columns: Sequence[Hashable]) -> list[int]:
    """Return the positions that the selectors pick, in their order. Each must pick some column."""
    texts = [str(column) for column in columns]
    named: dict[str, list[int]] = {}
    for position, text in enumerate(texts):
        named.setdefault(text, []).append(position)
    picked: list[int] = []
    for given in [selectors] if isinstance(selectors, str) else selectors:
        if not isinstance(given, Hashable):
            raise InputError(f"{option(setting)} takes names of columns, not a {type(given).__name__}")
        if given in columns:
            picked += [position for position, column in enumerate(columns) if column == given]
            continue
        for selector in split_lists([str(given)], texts):
            if not (found := named.get(selector) or find(selector, texts)):
                raise UnknownColumnError(setting, selector, texts)
            picked += found
    return list(dict.fromkeys(picked))


def select_one(setting: str, selector: Hashable, columns: Sequence[Hashable]) -> Hashable:
    """Return the one name that a selector picks."""
    found = list(dict.fromkeys(columns[position] for position in select(setting, [selector], columns)))
    if len(found) > 1:
        raise InputError(f"{option(setting, selector)} must name one column, but matches {listed(found)}")
    return found[0]


def denies(selector: object, columns: Sequence[Hashable]) -> bool:
    """Tell whether the user says that there is no such column, which one called "none" overrules."""
    return isinstance(selector, str) and selector == NONE and NONE not in columns


def suggestion(name: str, names: Sequence[str]) -> str:
    folded = {known.casefold(): known for known in names if known}
    near = get_close_matches(name.casefold(), folded) or [key for key in folded if name.casefold() in key][:3]
    if near:
        return f"; did you mean {' or '.join(repr(folded[key]) for key in near)}?"
    return f"; there are {listed(list(folded.values()))}" if folded else ""

"""A run's finished work. SQLite makes each task's scores atomic, and its lock ends with the process."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from wideimpute.errors import InputError
from wideimpute.evaluation.trial import Score
from wideimpute.runtime.atomic import make_folder

FILE = "run.sqlite"
FORMAT = 2
"""Format 1 has no r2 or concordance. Its comparisons knew no subjects, blocks or shared scale."""
_RESULTS = ("scores.csv", "summary.csv", "errors.csv", "ranking.csv", "report.html", "figure[0-9]_*")
_NUMBERS = dict.fromkeys(
    ("rate", "auc", "f1", "f1_youden", "r2", "concordance", "nrmse", "seconds"), "float64"
)


class Case(NamedTuple):
    """What a score is the score of."""

    replicate: int
    mechanism: str
    rate: float
    method: str


Records = Sequence[tuple[Case, Score]]


class Store:
    def __init__(self, database: sqlite3.Connection, made_by: str) -> None:
        self._database = database
        self._columns = [column[1] for column in database.execute("PRAGMA table_info(scores)")]
        self.format_1 = _format(database) == 1
        self.made_by = made_by
        """The version of wideimpute that began the run, and that alone may add to it."""

    def finished(self) -> set[str]:
        return {task for (task,) in self._database.execute("SELECT DISTINCT task FROM scores")}

    def add(self, task: str, records: Records) -> None:
        rows = [(task, *case, *score)[: len(self._columns)] for case, score in records]
        with self._database:
            self._database.executemany(f"INSERT INTO scores VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def read(self, replicates: int, methods: Sequence[str]) -> pd.DataFrame:
        """Return the first replicates' records, in an order that does not depend on when they finished."""
        query = f"SELECT {', '.join(self._columns[1:])} FROM scores WHERE replicate <= {replicates}"
        records = pd.concat(
            chunk.reindex(columns=Case._fields + Score._fields).astype(_NUMBERS)
            for chunk in pd.read_sql(query, self._database, chunksize=5000)
        )
        places = records["method"].map({name: place for place, name in enumerate(methods)})
        ordered = records.assign(place=places).sort_values(["replicate", "mechanism", "rate", "place"])
        return ordered.drop(columns="place").reset_index(drop=True)


@contextmanager
def open_store(folder: str | os.PathLike[str] | None, settings: Mapping[str, Any]) -> Iterator[Store]:
    """Claim a folder for a run with these settings, or keep the run in memory if there is none."""
    try:
        path = ":memory:" if folder is None else _prepare(Path(folder))
        with closing(sqlite3.connect(path, timeout=0)) as database:
            stored = _claim(database, folder, {**settings, "wideimpute": version("wideimpute")})
            made_by = stored.pop("wideimpute")
            _check_same(stored, settings, folder)
            yield Store(database, made_by)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(
                f"{folder} is in use by another run: wait for it, or choose another folder"
            ) from None
        raise InputError(f"cannot use {Path(folder or '', FILE)}: {error}") from error


def format_1_settings(folder: str | os.PathLike[str] | None) -> dict[str, Any] | None:
    """Return the settings of the run in this folder, if there is one in format 1."""
    if folder is None or not Path(folder, FILE).is_file():
        return None
    # Whatever is wrong with the file, `open_store` says it.
    with suppress(sqlite3.Error), closing(sqlite3.connect(Path(folder, FILE), timeout=0)) as database:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        return _settings(database) if _format(database) == 1 else None
    return None


def _prepare(folder: Path) -> Path:
    make_folder(folder)
    taken = [path.name for pattern in _RESULTS for path in folder.glob(pattern)]
    if taken and not (folder / FILE).exists():
        raise InputError(f"{folder} holds a {taken[0]} but no run to resume: choose another folder")
    return folder / FILE


def _claim(database: sqlite3.Connection, folder: object, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Lock the run, begin it with these settings if it is new, and return those it was begun with."""
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    # With the lock held, a write-ahead log needs no shared memory, and commits without waiting for the disk.
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    with database:
        database.execute("BEGIN EXCLUSIVE")
        found = _format(database)
        if found == 0:
            database.execute(f"PRAGMA user_version = {FORMAT}")
            database.execute("CREATE TABLE settings (json)")
            database.execute(f"CREATE TABLE scores (task, {', '.join(Case._fields + Score._fields)})")
            database.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])
        elif found > FORMAT:
            raise InputError(f"{folder} holds a run in format {found}, and this version reads up to {FORMAT}")
    return _settings(database)


def _format(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _settings(database: sqlite3.Connection) -> dict[str, Any]:
    return dict(json.loads(database.execute("SELECT json FROM settings").fetchone()[0]))


def _check_same(stored: dict[str, Any], settings: Mapping[str, Any], folder: object) -> None:
    wanted = json.loads(json.dumps(settings))
    names = [name for name in wanted | stored if stored.get(name) != wanted.get(name)]
    if names:
        shown = ["command"] if "command" in names else names
        changes = "; ".join(
            f"{name} is {stored.get(name)} there and {wanted.get(name)} here" for name in shown
        )
        raise InputError(f"{folder} holds a run with other settings ({changes}): choose another folder")

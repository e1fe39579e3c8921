"""Clocks and tables that every benchmark uses."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """Return the least wall time of some runs, with BLAS held to one thread, and the last result."""
    seconds = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.perf_counter()
            result = work()
            seconds.append(time.perf_counter() - start)
    return min(seconds), result


def rscript(script: str, *arguments: object) -> str:
    """Run a script of benchmarks/peers on one core and return what it printed. $RSCRIPT picks the R."""
    command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).parent / "peers" / script]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return subprocess.check_output([*command, *map(str, arguments)], env=environment, text=True)


def print_table(rows: Iterable[Mapping[str, Any]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    for number, row in enumerate(rows):
        if number == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        cells = (
            f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in row.values()
        )
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


def run_parts(parts: Sequence[Callable[..., Any]], usage: str, with_folder: bool = True) -> None:
    """Print the table of each part that the command line names after its folder, or else of all."""
    by_name = {part.__name__: part for part in parts}
    folders, names = sys.argv[1 : 1 + with_folder], sys.argv[1 + with_folder :]
    if len(folders) < with_folder or not set(names) <= set(by_name):
        sys.exit(f"{usage}\nParts: {', '.join(by_name)}")
    for name in names or by_name:
        print(by_name[name].__doc__, end="\n\n")
        print_table(by_name[name](*map(Path, folders)))

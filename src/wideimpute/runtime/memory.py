"""Refusing a table that cannot be imputed in the memory at hand, before any of it is used."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wideimpute.errors import InputError

_BYTES_PER_CELL = 120
"""A safe bound on what a fit and its diagnostics hold beyond the table itself."""
_FIRST_CELLS = 10_000_000
_BYTES_PER_FURTHER_CELL = 32
"""A huge table gets a leaner model, and is judged on a part of it."""
_BYTES_PER_COLUMN = 1_500
"""Its models and their neighbours."""
_BYTES_PER_PRODUCT = 24
"""Of the shorter side with itself, and their eigenvectors."""
_ALWAYS_FITS = 100e6
_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def bytes_to_impute(shape: tuple[int, ...]) -> int:
    cells = math.prod(shape)
    if cells <= _FIRST_CELLS or len(shape) != 2:
        return _BYTES_PER_CELL * cells
    lean = (
        _BYTES_PER_FURTHER_CELL * cells + _BYTES_PER_COLUMN * shape[1] + _BYTES_PER_PRODUCT * min(shape) ** 2
    )
    return _BYTES_PER_CELL * _FIRST_CELLS + lean * (cells - _FIRST_CELLS) // cells


def check_memory(shape: tuple[int, ...]) -> None:
    sides = " × ".join(f"{side:,}" for side in shape)
    require_memory(bytes_to_impute(shape), f"a table of {sides}")


def require_memory(needed: float, what: str) -> None:
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is available"
        )


def available_memory() -> int:
    import psutil

    process = psutil.Process()
    limits = [psutil.virtual_memory().available, *_left_in_control_groups()]
    if hasattr(psutil, "RLIMIT_AS") and (allowed := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(allowed - process.memory_info().vms)
    return max(int(min(limits)), 0)


def _left_in_control_groups() -> Iterator[int]:
    """Yield what each enclosing group has left. SLURM limits the job, some levels above the process."""
    for folder, limit_file, usage_key in _control_groups():
        with suppress(OSError, ValueError):  # Most groups have no limit, or say "max".
            limit = int((folder / limit_file).read_text())
            # The group's total usage would count cached files, which give way when memory is wanted.
            usage = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
            yield limit - int(usage.get(usage_key, 0))


def _control_groups() -> Iterator[tuple[Path, str, str]]:
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            if not controllers:
                yield _GROUPS / level, "memory.max", "anon"
            elif "memory" in controllers.split(","):  # cgroup v1
                yield _GROUPS / controllers / level, "memory.limit_in_bytes", "total_rss"

"""Older model files, rewritten in memory into the next format. Each keeps the fills that it always gave."""

from collections.abc import Callable
from typing import Any

import numpy as np

_MOVED_IN_2 = {
    "scale/power": "transform/power",
    "scale/unit": "transform/unit",
    **{f"scale/{key}": f"standardisation/{key}" for key in ("centre", "spread", "usual_low", "usual_high")},
}


def _from_1(header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Add format 2's offsets, loading, bounds and parts across features, all at their neutral values."""
    count = len(header["columns"])
    for at in ("encoding/", "filler/encoding/"):
        if f"{at}owners" in arrays:
            arrays.update({at + new: arrays.pop(at + old) for old, new in _MOVED_IN_2.items()})
            arrays[f"{at}transform/offset"] = np.zeros_like(arrays[f"{at}transform/unit"])
            for end, endless in {"gross_low": -np.inf, "gross_high": np.inf}.items():
                arrays[f"{at}standardisation/{end}"] = np.full_like(arrays[f"{at}transform/unit"], endless)
            arrays[f"{at}shared"] = arrays[f"{at}loading/references"] = np.empty(0, np.int32)
            arrays[f"{at}loading/levels"] = np.empty(0)
            arrays[f"{at}loading/steady"] = arrays[f"{at}loading/usual"] = np.array(0)
    arrays.update(
        {
            "bounds/lower": np.full(count, -np.inf),
            "bounds/upper": np.full(count, np.inf),
            "bounds/whole": np.zeros(count, bool),
            "scale/power": np.ones(count),
            "scale/offset": np.zeros(count),
            "scale/unit": np.ones(count),
            "coverage/gap_rates": np.empty(0),
            "coverage/panels": np.empty((0, 0), bool),
            "coverage/plexed": np.array(0),
        }
    )
    header["plan"] = {
        "sweeps": header.get("sweeps"),
        "parts": [],
        "rules": [],
        "batches": [],
        "changes": None,
    }
    kind, low_share, limit = header["mechanism"]
    header["mechanism"] = {
        "kind": kind,
        "low_share": low_share,
        "limit": limit,
        "conclusive": True,
        "absent": 0,
    }
    header["settings"].update(
        scale="auto",
        subject=None,
        batch=None,
        bounds=None,
        unmeasured=None,
        fill_empty_samples=True,
        layer=None,
    )
    header.update(subject=None, batch=None)


MIGRATIONS: dict[int, Callable[[dict[str, Any], dict[str, Any]], None]] = {1: _from_1}
"""By the format that each one reads."""

"""Pages and tables of results, each written whole or not at all."""

import os

import pandas as pd

from wideimpute.data.literal import literal_frame
from wideimpute.runtime.atomic import replacing


def write_page(page: str, path: str | os.PathLike[str]) -> None:
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str], float_format: str | None = None) -> None:
    with replacing(path) as draft:
        literal_frame(frame).to_csv(draft, index=False, float_format=float_format, encoding="utf-8")

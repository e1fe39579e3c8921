"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wideimpute.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same ending, which takes the place of `path` on success."""
    final = Path(path).resolve()
    if final.exists() and not final.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    draft = final.with_name(f".{secrets.token_hex(4)}.{final.name[-100:]}")
    try:
        # The file that is replaced may be private, so until then only its owner may read the draft.
        draft.touch(0o600 if final.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if draft.exists():
            draft.unlink()


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {folder} as a folder: {error.strerror}") from error

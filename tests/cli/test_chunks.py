"""A Parquet file that a saved model fills in chunks, against the same file filled whole."""

import numpy as np
import pandas as pd
import pytest

from wideimpute.cli import run
from wideimpute.files import chunks
from wideimpute.runtime import memory

pq = pytest.importorskip("pyarrow.parquet")


def cohort(rows, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 1)) + np.repeat(rng.normal(size=(rows // 3, 8)), 3, axis=0)
    values += 0.3 * rng.normal(size=values.shape)
    values[rng.random(values.shape) < 0.1] = np.nan
    frame = pd.DataFrame(values, columns=[f"p{column}" for column in range(8)])
    frame.insert(0, "subject", [f"s{row // 3}" for row in range(rows)])
    return frame


@pytest.fixture
def fill(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort(90, 0).to_parquet("training.parquet")
    assert run(["impute", "training.parquet", "--save-model", "model", "-q"]) == 0

    def fill(output, rows):
        monkeypatch.setattr(chunks, "CHUNK_CELLS", 0)
        monkeypatch.setattr(chunks, "LEAST_ROWS", rows)
        return run(["impute", "new.parquet", "--model", "model", "-o", output])

    return fill


def test_chunks_give_the_file_that_one_pass_gives(fill, tmp_path, capsys):
    new = cohort(123, 1).drop(columns="p7")
    # Only the last chunk shows that this column must take fractions.
    new["p0"] = pd.array([*(np.arange(122) % 3 - 1), None], "Int64")
    new.to_parquet("new.parquet", row_group_size=50, compression="zstd")
    assert fill("whole.parquet", 1000) == 0
    whole = capsys.readouterr().err
    assert fill("chunks.parquet", 20) == 0
    said = capsys.readouterr().err
    assert "123 rows, in 6 chunks" in said
    assert said.count("absent from the new rows") == 1
    assert said.splitlines()[-1] == whole.splitlines()[-1].replace("whole", "chunks")
    assert pq.read_metadata("chunks.parquet").row_group(5).column(1).compression == "ZSTD"
    pd.testing.assert_frame_equal(
        pd.read_parquet("chunks.parquet"), pd.read_parquet("whole.parquet"), check_exact=True
    )
    assert not list(tmp_path.glob(".*"))


def test_a_bad_cell_is_named_by_its_row_in_the_file_and_nothing_is_left(fill, tmp_path, capsys):
    new = cohort(120, 1)
    new.loc[99, "p2"] = np.inf
    new.to_parquet("new.parquet")
    before = set(tmp_path.iterdir())
    assert fill("chunks.parquet", 20) == 2
    assert "row 100, column 'p2'" in capsys.readouterr().err
    assert set(tmp_path.iterdir()) == before


def test_scattered_subjects_that_outgrow_the_memory_are_refused_with_the_cause(fill, monkeypatch, capsys):
    cohort(120, 1).sample(frac=1, random_state=0).to_parquet("new.parquet", index=False)
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 1000)
    assert fill("chunks.parquet", 20) == 2
    assert "sort the file by 'subject'" in capsys.readouterr().err

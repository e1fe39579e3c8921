"""The code of docs/r.md, in a real R."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[1] / "docs" / "r.md"
ABSENT = 77
NEEDS = f"""
for (name in c("reticulate", "SummarizedExperiment"))
  if (!nzchar(system.file(package = name))) quit(status = {ABSENT})
# An old reticulate cannot start a Python that lacks the module imp.
if (packageVersion("reticulate") < "1.34" && {sys.version_info.minor} >= 12) quit(status = {ABSENT})
"""
CHECKS = """
seen <- !is.na(logs)
stopifnot(
  identical(dimnames(filled), dimnames(logs)), identical(filled[seen], logs[seen]), !anyNA(filled),
  median(abs(filled - rowMeans(logs, na.rm = TRUE))[!seen]) < 0.3,
  setequal(head(changes$feature, 10), paste0("P", 1:10)), is.logical(changes$on_off),
  identical(dimnames(assay(se, "imputed")), dimnames(logs)), !anyNA(assay(se, "imputed")),
  abs(rowData(se)$estimate[1:10] - 2) < 1, rowData(se)$q_value[1:10] < 0.05
)

# Integers with NA, a repeated name, and a design with NA among its words and integers.
counts <- round(2^(logs - 12)); storage.mode(counts) <- "integer"; rownames(counts)[2] <- "P1"
whole <- wide_impute(counts, "median")
design$group[1] <- NA; design$age <- c(30L, 41L, 52L, 38L, 47L, 33L, 60L, NA)
adjusted <- wide_differential(counts, design, "group + age")
stopifnot(
  identical(dimnames(whole), dimnames(counts)), whole > 0, whole[seen] == counts[seen],
  max(adjusted$n_control) == 3, max(adjusted$n_treated) == 3, "P1.1" %in% adjusted$feature,
  identical(unname(wide_impute(logs, "median")), wide_impute(unname(logs), "median"))
)
"""


@pytest.mark.skipif(shutil.which("Rscript") is None, reason="R is not installed")
def test_the_page_runs_in_r(tmp_path):
    blocks = re.findall(r"^```r\n(.*?)^```", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    (tmp_path / "page.R").write_text("\n".join([NEEDS, *blocks, CHECKS]), "utf-8")
    done = subprocess.run(
        ["Rscript", "page.R"],
        cwd=tmp_path,
        env=os.environ | {"RETICULATE_PYTHON": sys.executable},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode == ABSENT:
        pytest.skip("R lacks SummarizedExperiment, or a reticulate for this Python")
    assert done.returncode == 0, done.stderr
    assert "RuntimeWarning" not in done.stderr

"""Blocks of gaps that were never measured, and so say nothing of their values."""

from wideimpute.missingness.unmeasured.blocks import UnmeasuredBlock, unmeasured_cells
from wideimpute.missingness.unmeasured.search import find_unmeasured

__all__ = ["UnmeasuredBlock", "find_unmeasured", "unmeasured_cells"]

"""Inverses and products of small float64 matrices, of any size."""

import math

from wideimpute.arrays import Floats
from wideimpute.kernels.jit import helper


@helper
def invert(square: Floats, size: int) -> float:
    """Invert a positive definite corner in place, by Gauss and Jordan, and return its log determinant."""
    log_determinant = 0.0
    for pivot in range(size):
        log_determinant += math.log(square[pivot, pivot])
        scale = 1.0 / square[pivot, pivot]
        square[pivot, pivot] = 1.0
        for column in range(size):
            square[pivot, column] *= scale
        for row in range(size):
            if row != pivot:
                factor = square[row, pivot]
                square[row, pivot] = 0.0
                for column in range(size):
                    square[row, column] -= factor * square[pivot, column]
    return log_determinant


@helper
def multiply(matrix: Floats, vector: Floats, out: Floats) -> None:
    """Use as many of the matrix's columns as the vector has entries."""
    for row in range(len(out)):
        total = 0.0
        for column in range(len(vector)):
            total += matrix[row, column] * vector[column]
        out[row] = total

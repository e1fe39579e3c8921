"""The default method, and the choice among its forms. docs/auto.md has the mathematics."""

from typing import Any, ClassVar

from wideimpute.arrays import Bools, Singles
from wideimpute.imputation.methods.auto.covariance import Gaussian
from wideimpute.imputation.methods.auto.local import Basis, LocalLearner, LocalPredictor, Regressions
from wideimpute.imputation.methods.auto.tall import (
    Conditionals,
    Estimate,
    GaussianLearner,
    GaussianPredictor,
    estimate_again,
    estimate_if_adequate,
    is_tall,
)
from wideimpute.imputation.methods.auto.wide import WideLearner, is_wide
from wideimpute.imputation.methods.base import Design, Learner, Method, Predictor


class Auto(Method):
    """Bayesian ridge regression on each column's most correlated neighbours and the table's factors.

    It has no parameters: the scale, the penalties and the noise of each row and column are learnt
    from the table. Its fills may improve between releases; those of a saved model never change.
    """

    default_sweeps: ClassVar[int] = 4
    adapts_scale: ClassVar[bool] = True
    learns_mechanism: ClassVar[bool] = True
    borrows_strength: ClassVar[bool] = True
    least_batch: ClassVar[int] = 64
    merges_blocks: ClassVar[bool] = True
    predictor = LocalPredictor
    stored = (Regressions, Basis)
    other_forms = ((Conditionals, Gaussian),)

    def learner(self, design: Design) -> Learner[Any]:
        if isinstance(design.handover, Estimate):
            return GaussianLearner(design, estimate_again(design, design.handover))
        unfilled = design.sweep == 0 or design.observed.all()
        if unfilled and is_tall(design) and (estimate := estimate_if_adequate(design)):
            return GaussianLearner(design, estimate)
        return WideLearner(design) if is_wide(design) else LocalLearner(design)

    def predictor_for(self, shared: Basis | Gaussian, values: Singles, gaps: Bools) -> Predictor[Any]:
        if isinstance(shared, Gaussian):
            return GaussianPredictor(shared, values, gaps)
        return LocalPredictor(shared, values)

    def for_draws(self) -> Method:
        return self

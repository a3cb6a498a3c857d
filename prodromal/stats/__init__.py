"""Statistics: arrays in, named results out."""

from typing import TYPE_CHECKING

from prodromal.lazy import on_first_use

if TYPE_CHECKING:
    from prodromal.stats.accuracy import Accuracy, brier_score, compare_accuracy, time_dependent_auc
    from prodromal.stats.bootstrap import Comparison, Estimate, Paired, compare_c
    from prodromal.stats.calibration import Calibration, RiskGroup, calibrate
    from prodromal.stats.censoring import censoring_weights
    from prodromal.stats.concordance import Concordance, harrell_c, uno_c
    from prodromal.stats.curves import LogRank, SurvivalCurve, kaplan_meier, log_rank
    from prodromal.stats.decisions import Decision, decision_curves
    from prodromal.stats.errors import NoComparablePairsError, NotEstimableError
    from prodromal.stats.horizon import observed_risk
    from prodromal.stats.multiplicity import holm
    from prodromal.stats.pooling import Coefficients, Pooled, Significance, pool
    from prodromal.stats.regression import Errors, compare_errors

__all__ = [
    "Accuracy",
    "Calibration",
    "Coefficients",
    "Comparison",
    "Concordance",
    "Decision",
    "Errors",
    "Estimate",
    "LogRank",
    "NoComparablePairsError",
    "NotEstimableError",
    "Paired",
    "Pooled",
    "RiskGroup",
    "Significance",
    "SurvivalCurve",
    "brier_score",
    "calibrate",
    "censoring_weights",
    "compare_accuracy",
    "compare_c",
    "compare_errors",
    "decision_curves",
    "harrell_c",
    "holm",
    "kaplan_meier",
    "log_rank",
    "observed_risk",
    "pool",
    "time_dependent_auc",
    "uno_c",
]

# Imported on first use: reading a study file should not wait for Numba or SciPy.
_HOMES = {
    "accuracy": ("Accuracy", "brier_score", "compare_accuracy", "time_dependent_auc"),
    "bootstrap": ("Comparison", "Estimate", "Paired", "compare_c"),
    "calibration": ("Calibration", "RiskGroup", "calibrate"),
    "censoring": ("censoring_weights",),
    "concordance": ("Concordance", "harrell_c", "uno_c"),
    "curves": ("LogRank", "SurvivalCurve", "kaplan_meier", "log_rank"),
    "decisions": ("Decision", "decision_curves"),
    "errors": ("NoComparablePairsError", "NotEstimableError"),
    "horizon": ("observed_risk",),
    "multiplicity": ("holm",),
    "pooling": ("Coefficients", "Pooled", "Significance", "pool"),
    "regression": ("Errors", "compare_errors"),
}
__getattr__, __dir__ = on_first_use(__name__, _HOMES)

"""Estimators, their cross-validation and their diagnostics. Arrays in, named results out."""

from typing import TYPE_CHECKING

from prodromal.lazy import on_first_use
from prodromal.stats.errors import ConvergenceError

if TYPE_CHECKING:
    from prodromal.models.inputs.coding import DesignMatrix, design_matrix
    from prodromal.models.inputs.formula import Formula, FormulaError
    from prodromal.models.mixed.random_intercept import RandomIntercept
    from prodromal.models.mixed.trajectory import MixedModel, mixed_model
    from prodromal.models.survival.audit import Audit, audit_block
    from prodromal.models.survival.completion import impute
    from prodromal.models.survival.cox import ElasticNetCox
    from prodromal.models.survival.cross_validation import (
        CrossValidated,
        fit_pipeline,
        fit_predict,
        nested_cv,
    )
    from prodromal.models.survival.design import Design
    from prodromal.models.survival.fitted import FittedPipeline
    from prodromal.models.survival.folds import CVSettings
    from prodromal.models.survival.hazard_ratios import CoxRegression, cox_regression, hazard_ratio
    from prodromal.models.survival.incidence import Predictions
    from prodromal.models.survival.permutation import PermutationTest
    from prodromal.models.survival.schoenfeld import Schoenfeld, schoenfeld_test

__all__ = [
    "Audit",
    "CVSettings",
    "ConvergenceError",
    "CoxRegression",
    "CrossValidated",
    "Design",
    "DesignMatrix",
    "ElasticNetCox",
    "FittedPipeline",
    "Formula",
    "FormulaError",
    "MixedModel",
    "PermutationTest",
    "Predictions",
    "RandomIntercept",
    "Schoenfeld",
    "audit_block",
    "cox_regression",
    "design_matrix",
    "fit_pipeline",
    "fit_predict",
    "hazard_ratio",
    "impute",
    "mixed_model",
    "nested_cv",
    "schoenfeld_test",
]

# Imported on first use: reading a study file should not wait for Numba or scikit-learn.
_HOMES = {
    "survival.audit": ("Audit", "audit_block"),
    "inputs.coding": ("DesignMatrix", "design_matrix"),
    "survival.completion": ("impute",),
    "survival.cox": ("ElasticNetCox",),
    "survival.cross_validation": ("CrossValidated", "fit_pipeline", "fit_predict", "nested_cv"),
    "survival.design": ("Design",),
    "survival.fitted": ("FittedPipeline",),
    "survival.folds": ("CVSettings",),
    "inputs.formula": ("Formula", "FormulaError"),
    "survival.hazard_ratios": ("CoxRegression", "cox_regression", "hazard_ratio"),
    "survival.incidence": ("Predictions",),
    "survival.permutation": ("PermutationTest",),
    "mixed.random_intercept": ("RandomIntercept",),
    "survival.schoenfeld": ("Schoenfeld", "schoenfeld_test"),
    "mixed.trajectory": ("MixedModel", "mixed_model"),
}
__getattr__, __dir__ = on_first_use(__name__, _HOMES)

"""Estimators, their cross-validation and their diagnostics. Arrays in, named results out."""

from prodromal.models.audit import Audit, audit_block
from prodromal.models.cox import ElasticNetCox
from prodromal.models.cox_solver import ConvergenceError
from prodromal.models.cross_validation import CrossValidated, fit_pipeline, nested_cv
from prodromal.models.design import Design, FittedPipeline
from prodromal.models.folds import CVSettings
from prodromal.models.permutation import PermutationTest
from prodromal.models.schoenfeld import Schoenfeld, schoenfeld_test

__all__ = [
    "Audit",
    "CVSettings",
    "ConvergenceError",
    "CrossValidated",
    "Design",
    "ElasticNetCox",
    "FittedPipeline",
    "PermutationTest",
    "Schoenfeld",
    "audit_block",
    "fit_pipeline",
    "nested_cv",
    "schoenfeld_test",
]

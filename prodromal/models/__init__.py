"""Estimators, their cross-validation and their diagnostics. Arrays in, named results out."""

from prodromal.models.audit import Audit, audit_block
from prodromal.models.coding import DesignMatrix, design_matrix
from prodromal.models.cox import ElasticNetCox
from prodromal.models.cox_solver import ConvergenceError
from prodromal.models.cross_validation import CrossValidated, fit_pipeline, nested_cv
from prodromal.models.design import Design, FittedPipeline
from prodromal.models.folds import CVSettings
from prodromal.models.formula import Formula, FormulaError
from prodromal.models.imputation import impute
from prodromal.models.permutation import PermutationTest
from prodromal.models.schoenfeld import Schoenfeld, schoenfeld_test

__all__ = [
    "Audit",
    "CVSettings",
    "ConvergenceError",
    "CrossValidated",
    "Design",
    "DesignMatrix",
    "ElasticNetCox",
    "FittedPipeline",
    "Formula",
    "FormulaError",
    "PermutationTest",
    "Schoenfeld",
    "audit_block",
    "design_matrix",
    "fit_pipeline",
    "impute",
    "nested_cv",
    "schoenfeld_test",
]

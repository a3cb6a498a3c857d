"""Errors for input that is well formed but cannot support the analysis."""


class NotEstimableError(ValueError):
    """The data cannot support this analysis. A study may show it as skipped and carry on."""


class NoComparablePairsError(NotEstimableError):
    """No event is known to precede anyone else's outcome, so concordance is undefined."""


class ConvergenceError(NotEstimableError):
    """The solver did not reach the optimum, so no coefficients are returned."""

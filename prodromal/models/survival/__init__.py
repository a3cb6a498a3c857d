"""Cox models and their cross-validation, absolute risks, diagnostics and audit."""

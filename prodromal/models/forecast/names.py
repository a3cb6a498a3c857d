"""The forecasting models by name."""

SIMPLE = ("no_change", "linear", "lmm")
ABLATIONS = ("no_residual", "no_gap_penalty")
NETWORKS = ("grud", "strats", "gap_transformer", *ABLATIONS)
# The ensemble always holds these, beside whichever other models a study runs.
MEMBERS = ("linear", "summary_ridge", "boosting", "forest")

DEFAULT_MODELS = (*SIMPLE, "boosting", "grud", "strats", "gap_transformer", "ensemble")

# Every model, with its label.
MODELS = {
    "no_change": "No change",
    "linear": "Ridge on latest values",
    "lmm": "Mixed model",
    "summary_ridge": "Ridge on summaries",
    "boosting": "Boosting",
    "forest": "Extra trees",
    "grud": "GRU-D",
    "strats": "STraTS",
    "gap_transformer": "Gap-aware transformer",
    "no_residual": "Transformer without the reference",
    "no_gap_penalty": "Transformer without the gap penalty",
    "ensemble": "Ensemble",
}

# A study's primary model is the first of these that it runs, whatever the results.
PREFERRED = (
    *("ensemble", "gap_transformer", "boosting", "forest", "strats", "grud", *ABLATIONS),
    *("summary_ridge", "linear", "lmm", "no_change"),
)

"""Names that the analysis and its report share."""

# Brackets keep an indicator's name apart from any variable's.
INDICATOR_SUFFIX = "(missing)"

# In a run's models folder: the end of a twin's name, and the file of text variables' levels.
WITHOUT_INDICATORS = "without_indicators"
LEVELS_FILE = "category.levels"

FEW_EVENTS_PER_TERM = 10

RISK_GROUPS = ("low", "middle", "high")
# A survival curve is recorded this many times between two ticks of its axis.
STEPS_PER_TICK = 4

GAINS = {
    "total": "total gain",
    "availability": "availability alone",
    "values_beyond_availability": "values beyond availability",
    "values_without_indicator": "values without the indicator",
    "among_measured": "values among those measured",
}

METRICS = {"harrell": "Harrell's C", "uno": "Uno's C"}

# Columns of the cohort that are not variables of the warehouse.
COLUMN_LABELS = {
    "age": "Age, years",
    "female": "Female sex",
    "education": "Education, years",
    "apoe4": "APOE ε4 alleles",
    "apoe4_carrier": "APOE ε4 carrier",
    "ecog_mean": "ECog dyadic mean",
    "ecog_gap": "ECog gap, informant minus self",
    "dyad_available": "Both ECog reports",
    "race": "Race",
    "ethnicity": "Ethnicity",
    "site": "Site",
    "phase": "Phase",
    "era": "Era of entry",
}

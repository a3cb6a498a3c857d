"""When ADNI's downloads changed. Where only a span is known, the day is a choice within it."""

from datetime import date

FIRST_DOWNLOAD = date(2018, 1, 1)
DATED_NAMES = date(2023, 7, 1)
ONE_DIAGNOSIS_COLUMN = date(2024, 5, 1)
APOE_GENOTYPE = date(2024, 7, 1)
COHORT_PREFIX = date(2024, 10, 1)
PLASMA_RELEASED = date(2025, 1, 1)
IMAGING_IDENTIFIERS = date(2025, 5, 1)
ADAS_TOTALS_ONLY = date(2025, 7, 1)
BIRTH_YEAR_AS_DATE = date(2025, 12, 1)
LAYOUTS_OF_2026 = date(2026, 1, 1)
SITE_WITHDRAWN = date(2026, 4, 1)
ADAS_ITEMS_RETURN = date(2026, 7, 1)


def file_name(table: str, as_of: date) -> str:
    """What a download made on that day called the table's file."""
    prefix = "All_Subjects_" if as_of >= COHORT_PREFIX else ""
    stamp = f"_{as_of:%d%b%Y}" if as_of >= DATED_NAMES else ""
    return f"{prefix}{table}{stamp}.csv"

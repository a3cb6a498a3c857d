"""Rows for the tables that are too wide to write out in a test."""

from tests.downloads import records

FORM = {"RID": 1, "VISDATE": "2012-01-13"}
SCAN = {"RID": 1, "EXAMDATE": "2012-01-13"}

ADAS_TOTALS = FORM | {"TOTSCORE": 10, "TOTAL13": 15}
ADAS_ITEMS = {f"Q{n}SCORE": 0 for n in range(1, 14)} | {"Q10SCORE": 1, "Q12SCORE": 2, "Q13SCORE": 3}
ADASSCORES = (
    {"RID": 2, "EXAMDATE": "2006-01-13", "TOTAL11": 11, "TOTALMOD": 16}
    | {f"Q{n}": 0 for n in range(1, 12)}
    | {"Q12": 1, "Q10": 2, "Q14": 3}
)

_ECOG_DOMAINS = {"MEMORY": 8, "LANG": 9, "VISSPAT": 8, "PLAN": 5, "ORGAN": 6, "DIVATT": 4}
ECOG_COLUMNS = [f"{name}{n}" for name, size in _ECOG_DOMAINS.items() for n in range(1, size + 1)]


def ecog(answer, **cells):
    """A current export's row with one answer to all 39 items."""
    return FORM | dict.fromkeys(ECOG_COLUMNS, answer) | {"VISSPAT8": ""} | cells


def freesurfer(left, **cells):
    return SCAN | {"OVERALLQC": "", "ST29SV": left, "ST88SV": 3000} | cells


def adnimerge(*rows):
    base = SCAN | {"VISCODE": "bl", "DX": "CN", "AGE": 70.5, "PTGENDER": "Female"}
    return records(*(base | row for row in rows))

"""A SQL macro cannot inherit a default, so one that passes its parameters on repeats them."""

import re

import pytest

from prodromal.pipelines.ingest.sql_files import sql_files


def defaults(macro):
    signature = re.search(r"create macro \w+\((.*?)\) as", sql_files("macros")[macro], re.DOTALL)
    return dict(re.findall(r"(\w+) := ([^,\s]+)", signature[1]))


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("landmark_cohort", "landmark_screening"),
        ("adas_cohort", "item_screening"),
        ("item_assessments", "item_screening"),
        ("visit_values", "visit_days"),
    ],
)
def test_macros_that_share_a_parameter_share_its_default(outer, inner):
    assert defaults(outer)
    assert defaults(outer).items() <= defaults(inner).items()

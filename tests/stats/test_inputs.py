from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from prodromal.stats import harrell_c

GOOD = {"time": [1, 2, 2, 3], "event": [True, True, False, False], "risk": [4.0, 1.0, 3.0, 0.5]}
CONTAINERS = {
    "list": list,
    "numpy": np.array,
    "strided": lambda values: np.repeat(values, 2)[::2],
    "masked": lambda values: np.ma.array(
        [value or 0 for value in values], mask=[value is None for value in values]
    ),
    "polars": pl.Series,
    "pandas": lambda values: pd.Series(values, index=[9, 3, 5, 1]),
    "pandas nullable": lambda values: pd.Series(values).convert_dtypes(),
    "arrow": pa.array,
    "arrow chunked": lambda values: pa.chunked_array([values[:2], values[2:]]),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_answer(container):
    assert harrell_c(*map(CONTAINERS[container], GOOD.values())).c == 4 / 5


@pytest.mark.parametrize("kind", [np.int8, np.uint64, np.float32, Decimal])
def test_every_numeric_type_gives_the_same_answer(kind):
    assert harrell_c(*([kind(int(v)) for v in column] for column in GOOD.values())).c == 4 / 5


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", GOOD)
def test_a_null_is_refused_with_its_row(container, name):
    column = CONTAINERS[container]([*GOOD[name][:3], None])
    with pytest.raises(ValueError, match=rf"{name}\[3\] is missing .*1 of 4 rows"):
        harrell_c(**GOOD | {name: column})


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"time": [1, -2, 2, 3]}, r"time\[1\] is -2.0 but must be 0 or more"),
        ({"time": [1, 2, 2, np.inf]}, r"time\[3\] is inf"),
        ({"time": [date(2020, 1, 1)] * 4}, r"time\[0\] is 2020-01-01 but must be a number"),
        ({"time": np.arange(4).astype("timedelta64[ns]")}, "must be a number"),
        ({"time": []}, "time is empty"),
        ({"time": 3}, "time must be one column"),
        ({"event": [1, 2, 2, 1]}, r"event\[1\] is 2 but must be 0 \(censored\) or 1"),
        ({"event": [1, 0.5, 0, 0]}, r"event\[1\] is 0.5"),
        ({"event": ["1", "1", "0", "0"]}, r"event\[0\] is '1' but must be a number"),
        ({"event": [1, 0]}, "event has 2 rows but the other columns have 4"),
        ({"risk": [1, 2, 3]}, "risk has 3 rows"),
        ({"risk": [1, np.nan, 2, 3]}, r"risk\[1\] is missing"),
        ({"risk": np.ones((4, 2))}, r"shape \(4, 2\)"),
    ],
)
def test_bad_input_says_where_and_what(bad, message):
    with pytest.raises(ValueError, match=message):
        harrell_c(**GOOD | bad)

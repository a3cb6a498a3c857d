import pytest

from prodromal.pipelines.report.numbers import (
    Result,
    count,
    interval,
    listed,
    number,
    p_phrase,
    p_value,
    percent,
    with_ci,
)


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (number(-0.0044), "−0.004"),
        (number(-0.0004), "0.000"),
        (number(None), "–"),
        (count(1643), "1,643"),
        (percent(0.7456), "74.6%"),
        (p_value(0.0009), "<0.001"),
        (p_value(0.001), "0.001"),
        (p_phrase(0.046), "p = 0.046"),
        (interval(Result(0.01, -0.004, 0.024)), "0.010 (−0.004 to 0.024)"),
        (interval(Result(0.68)), "0.680"),
        (with_ci(Result(0.078, 0.05, 0.106)), "0.078 (95% CI 0.050 to 0.106)"),
        (listed([]), ""),
        (listed(["a"]), "a"),
        (listed(["a", "b", "c"]), "a, b and c"),
    ],
)
def test_formats(printed, expected):
    assert printed == expected

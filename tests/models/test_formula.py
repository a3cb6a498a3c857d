import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from prodromal.models import Formula, FormulaError, design_matrix
from prodromal.stats import NotEstimableError
from tests.models.cohorts import R_COHORT, R

SMALL = {"tau": [1, 2, 4, None, 8], "site": ["b", "a", "b", "a", None], "e4": [2, 0, 0, 1, 0]}


def test_by_hand():
    design = design_matrix("site * log2(tau) + scale(log2(tau)) + I(tau > 1)", SMALL)
    assert design.complete.tolist() == [True, True, True, False, False]
    assert dict(zip(design.names, design.x.T.tolist(), strict=True)) == {
        "site=a": [0, 1, 0],
        "log2(tau)": [0, 1, 2],
        "scale(log2(tau))": [-1, 0, 1],
        "I(tau > 1)": [0, 1, 1],
        "site=a:log2(tau)": [0, 1, 0],
    }
    assert design.terms["site:log2(tau)"] == [4]


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("C(e4)", ["e4=1", "e4=2"]),
        ("C(e4, reference=2)", ["e4=0", "e4=1"]),
        ("C(site, reference='b')", ["site=a"]),
        ("e4:site", ["e4:site=a", "e4:site=b"]),
        ("e4 + e4:site", ["e4", "e4:site=b"]),
        ("(e4 + tau)**2 - tau", ["e4", "e4:tau"]),
    ],
)
def test_columns_are_named_for_reading(formula, names):
    assert design_matrix(formula, SMALL).names == names


def test_variables_are_listed_without_data():
    formula = Formula("ns(age, 3) + C(e4):log(`p tau` / abeta) + I(sex == 'F') + age")
    assert formula.variables == ["age", "sex", "e4", "p tau", "abeta"]
    assert formula.categories == ["e4"]


def test_r_builds_the_same_matrix():
    design = design_matrix("ns(age, 3) + bs(tau, 5) + site * log(tau) + age:site", R_COHORT)
    assert design.x == pytest.approx(np.array(R["matrix"]), abs=1e-7)


def test_formulaic_computes_the_same_columns():
    text = "scale(sqrt(tau)) + center(age) + I(-(age / 10) ** 2 + 1) + exp(tau):phase"
    theirs = formulaic.model_matrix(text, pd.DataFrame(R_COHORT), context={"sqrt": np.sqrt})
    assert design_matrix(text, R_COHORT).x == pytest.approx(theirs.to_numpy()[:, 1:])


def test_beyond_its_range_a_natural_spline_goes_on_as_in_r():
    coding = design_matrix("ns(age, 3)", R_COHORT).coding
    x = design_matrix("ns(age, 3)", {"age": R["beyond"]["age"]}, coding).x
    assert x == pytest.approx(np.array(R["beyond"]["basis"]), abs=1e-7)


def test_beyond_its_range_a_b_spline_follows_its_tangent():
    # On [0, 1] with no interior knot the columns are 3x(1-x)², 3x²(1-x) and x³.
    coding = design_matrix("bs(x, 3)", {"x": [0, 0.5, 1]}).coding
    x = design_matrix("bs(x, 3)", {"x": [-1, 0.5, 2]}, coding).x
    assert x == pytest.approx(np.array([[-3, 0, 0], [3 / 8, 3 / 8, 1 / 8], [0, -3, 4]]))


def test_tied_knots_give_fewer_columns():
    design = design_matrix("ns(mmse, 4) + ns(same, 2)", {"mmse": [28, *[30] * 9], "same": [1] * 10})
    assert design.terms == {"ns(mmse, 4)": [0], "ns(same, 2)": []}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_give_the_same_matrix(frame):
    text = "site * tau + C(e4)"
    assert design_matrix(text, frame(SMALL)).x.tolist() == design_matrix(text, SMALL).x.tolist()


@pytest.mark.parametrize(
    "code",
    [
        "open({path!r}, 'w')",
        "log(open({path!r}, 'w'))",
        "I(__import__('pathlib').Path({path!r}).touch())",
        "{{[open({path!r}, 'w') for _ in 'a']}}",
        "I((lambda: open({path!r}, 'w'))())",
        "C(site, reference=open({path!r}, 'w'))",
        "ns(tau, df=open({path!r}, 'w'))",
        "I(tau.tofile({path!r}))",
    ],
)
def test_a_formula_cannot_run_code(code, tmp_path):
    with pytest.raises(FormulaError, match="not allowed"):
        design_matrix(code.format(path=str(tmp_path / "touched")), SMALL)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "1 to 10,000 characters"),
        ("y ~ tau", "only the predictors"),
        ("age^2", r"I\(age\*\*2\)"),
        ("tau / 10", r"I\(age / 10\)"),
        ("tau +", "misplaced"),
        ("log(tau", "Expected"),
        ("log(tau +)", "syntax"),
        ("tau - tau", "no terms"),
        ("1 + tau", "no intercept"),
        ("np.log(tau)", "may use .* log, "),
        ("ns(tau)", r"ns\(x, df=3\)"),
        ("bs(tau, df=2)", "df from 3 to 20"),
        ("*".join(f"x{k}" for k in range(40)), "more than 2,000 terms"),
        ("I(" + "-" * 50 + "tau)", "too deeply"),
    ],
)
def test_a_bad_formula_is_explained(formula, message):
    with pytest.raises(FormulaError, match=message):
        Formula(formula)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("log(e4)", r"log\(e4\) is undefined or infinite in 3 of 5 rows.*log\(x \+ 1\)"),
        ("I(log(e4 - 1) > 0)", "undefined or infinite in 4 of 5"),
        ("I(tau / e4)", "undefined or infinite"),
        ("I(tau * 9**9**9)", "undefined or infinite"),
        ("log(site)", "site holds text"),
        ("C(site, reference='A')", "nobody has the level 'A'. The levels are a, b"),
        ("I(site == 'c')", "nobody has the level 'c'"),
    ],
)
def test_data_that_do_not_fit_a_formula_are_explained(formula, message):
    with pytest.raises(NotEstimableError, match=message):
        design_matrix(formula, SMALL)

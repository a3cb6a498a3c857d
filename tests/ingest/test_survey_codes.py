"""What a survey column's cells mean."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prodromal.schemas.codes import Described, Doubt, read_question, reason_for
from prodromal.schemas.rules import allowed


def question(cells, doubt=Doubt.WIDE, **said):
    said["labels"] = {str(code): label for code, label in said.get("labels", {}).items()}
    return read_question("Q", pl.Series(list(map(str, cells))), [Described(**said)], doubt)


def bad_values(cells, doubt, **said):
    rule = allowed(question(cells, doubt, **said).column, pl.col("q"), None)
    return pl.DataFrame({"q": cells}, schema={"q": float}).filter(~rule)["q"].to_list()


@pytest.mark.parametrize(
    ("label", "reason"),
    [
        *((label, "refused") for label in ("Refused", "8.RF", ".r:Refuse", "No responde", "Se rehusó")),
        *((label, "refused") for label in ("N/R", "No responde (NR)", "Doesn't answer", "Se negó a contestar")),
        *((label, "dont_know") for label in ("N/S", "No sabe (NS)", "Not known")),
        *((label, "dont_know") for label in ("DON’T KNOW", "9. DK", "No sabe", "Don't know/not sure", "DK/RF")),
        ("(-1) Not applicable", "not_asked"),
        *((label, None) for label in ("No", "Skin (don't know what kind)", "Doesn't do", "No expenses", "8", "")),
    ],
)  # fmt: skip
def test_a_label_gives_the_reason(label, reason):
    assert reason_for(label) == reason


@pytest.mark.parametrize(
    ("cells", "labels", "kind", "missing"),
    [
        ([1, 2, 8, 9], {1: "Yes", 2: "No", 8: "RF", 9: "DK"}, "categorical", {8: "refused", 9: "dont_know"}),
        ([1, 8, 9, 99], {1: "Son", 8: "No expenses", 9: "Other", 99: "DK"}, "categorical", {99: "dont_know"}),
        ([0, 8, 9, 12, 88], {88: "RF"}, "numeric", {88: "refused"}),
        ([0, 3, 4, 5, 7], {0: "Never", 7: "Every day"}, "numeric", {}),
        ([100, 2500, 777777], {777777: "Paid in kind"}, "numeric", {777777: "off_scale"}),
        ([20, 60, 80, 88], {88: "Never worked"}, "numeric", {88: "off_scale"}),
        ([2, 30, 95], {95: "95 cigarettes or more"}, "numeric", {}),
        ([3, 10, 50, 9], {9: "Doesn't know the amount"}, "numeric", {9: "dont_know"}),
        ([0, 3, 6, 12], {0: "Ninguno, no sabe leer ni escribir"}, "numeric", {}),
        ([0, 1, 2, 3, 4, 8, 9], {8: "Keine Angabe", 9: "Weiß nicht"}, "numeric", {8: "off_scale", 9: "off_scale"}),
        ([-1, 3, 10], {-1: "Outside the sample"}, "numeric", {-1: "off_scale"}),
    ],
)  # fmt: skip
def test_value_labels_give_the_kind_and_the_codes(cells, labels, kind, missing):
    read = question(cells, labels=labels)
    assert (read.kind, read.missing) == (kind, missing)


@pytest.mark.parametrize(
    ("code", "label", "missing"),
    [
        (5555, "More than 21", "off_scale"),
        (996, "Retired, over 65", "off_scale"),
        (98, "Don't know, over 21", "dont_know"),
        (95, "95 or older (exact age not released)", None),
        # Ranks among the others, whose labels count something else.
        (22, "More than 40 hours", None),
        (21, "More than once a day", None),
    ],
)
def test_no_amount_is_guessed_from_a_label(code, label, missing):
    read = question([3, 10, 21, code], labels={code: label})
    assert (read.amounts, read.missing.get(code)) == ({}, missing)


def test_a_codebooks_words_leave_what_a_description_says_of_a_code_unless_they_give_a_reason():
    described = Described(missing={"0": "off_scale", "5": "off_scale"}, amounts={"666": 50})
    book = Described(labels={"0": "Never", "5": "Refused", "666": "50 or more"}, range=(6, 90))
    for accounts, five in (([described], "off_scale"), ([described, book], "refused")):
        read = read_question("Q", pl.Series(["0", "6", "90", "666"]), accounts, Doubt.ALL)
        assert (read.missing, read.amounts) == ({0: "off_scale", 5: five}, {666: 50})


@pytest.mark.parametrize(
    ("cells", "where_nothing_is_labelled", "where_others_are"),
    [
        ([1, 2, 8, 9], [8, 9], [8, 9]),
        ([1, 2, 9], [9], []),
        ([1, 2, 3, 4, 5, 8, 9], [8, 9], [8, 9]),
        (list(range(10)), [], []),
        ([60, 75, 88, 99], [], []),
        ([0, 8, 9, 19, 88, 99], [88, 99], [88, 99]),
        ([120, 250, 7777], [7777], [7777]),
        ([-99, -9, 0, 40], [-99, -9], [-99, -9]),
        ([-9, -2, 0, 40], [], []),
    ],
)
def test_an_unexplained_code_is_a_bad_value(cells, where_nothing_is_labelled, where_others_are):
    assert bad_values(cells, Doubt.ALL) == where_nothing_is_labelled
    assert bad_values(cells, Doubt.WIDE) == where_others_are


def test_a_codebook_says_what_is_possible():
    assert bad_values([0, 99, 100], Doubt.ALL, range=(0, 99)) == [100]
    assert bad_values([1, 3, 4, 5], Doubt.ALL, labels={1: "Yes", 2: "No"}, complete=True) == [
        3,
        4,
        5,
    ]


@given(st.lists(st.integers(0, 1000), min_size=1), st.sampled_from([8, 9, 88, 99, 999]))
def test_only_the_labelled_code_is_ever_missing(cells, code):
    assert question(cells, labels={code: "Refused"}).missing == {code: "refused"}
    assert question(cells).missing == {}


def test_words_have_the_same_code_whatever_their_neighbours():
    few, many = question(["DK", "Mexico"]), question(["Peru", " Mexico", "Refused", "DK"])
    assert few.words["Mexico"] == many.words[" Mexico"]
    assert (many.kind, many.missing) == ("categorical", {many.words["Refused"]: "refused"})

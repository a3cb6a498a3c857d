import pytest

from prodromal.errors import InputError
from prodromal.pipelines.studies.study_file import load, parse_assignment


def test_the_shipped_study_has_the_papers_models():
    study = load("ecog-dyad", {})["default"]
    assert study.main_models == ["M0", "M2", "M3", "M4"]
    assert study.predictors("M3") == [
        *("age", "female", "education", "mmse"),
        *("apoe4_carrier", "centiloid", "hippocampus", "ecog_mean"),
    ]
    assert study.audit["ecog"].permutations == 1000


def test_status_can_tell_what_a_shipped_study_needs():
    needs = load("ecog-dyad", {})["default"]
    assert "ecog_informant" in needs.needs
    assert "hippocampus" in needs.uses


def test_the_chosen_protocol_comes_first_and_changes_only_itself():
    protocols = load("ecog-dyad", {"protocol": "paper"})
    assert list(protocols) == ["paper", "default"]
    paper, default = protocols.values()
    assert (paper.cohort.paper, paper.cohort.shipped_ecog) == (True, True)
    assert (paper.uno.convention, default.uno.convention) == ("sksurv", "r")
    assert not default.cohort.paper


def test_a_users_change_outranks_the_protocol_and_reaches_every_protocol():
    changes = {"protocol": "paper", "cohort.shipped_ecog": False, "cohort.window_days": 90}
    paper, default = load("ecog-dyad", changes).values()
    assert (paper.cohort.paper, paper.cohort.shipped_ecog) == (True, False)
    assert paper.cohort.window_days == default.cohort.window_days == 90


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("k=90", 90),
        ("k=true", True),
        ('k=["a", "b"]', ["a", "b"]),
        ("k=paper", "paper"),
        ("k=event = 1", "event = 1"),
        ("k=", ""),
    ],
)
def test_a_set_value_is_toml_or_else_text(text, value):
    assert parse_assignment(text) == ("k", value)


def test_set_without_a_value_is_refused():
    with pytest.raises(InputError, match="KEY=VALUE"):
        parse_assignment("protocol")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"protocl": "paper"}, "protocl is not a setting. Did you mean protocol"),
        ({"cohort.window": 9}, "cohort.window is not a setting. Did you mean window_days"),
        ({"audit.ecog.permutation": 9}, "Did you mean permutations"),
        ({"sensitivity.era.cohort.papr": True}, "Did you mean paper"),
        ({"published.sorce": "adni"}, "Did you mean source"),
        ({"uno.zzz": 1}, "The settings here are tau_days, convention"),
        ({"protocol": "papr"}, "must be default or paper. Did you mean paper"),
        ({"kind": "cox"}, "kind is 'cox' but must be .*survival"),
        ({"seed": True}, "seed is True. It should be a valid integer"),
        ({"cohort": 3}, "cohort is 3. It should be a table"),
        ({"cohort.window_days": -1}, "cohort.window_days is -1. It should be greater"),
        ({"validation.penalties": [float("nan")]}, "validation.penalties.0 is nan"),
        ({"audit.ecog.permutations": 10**9}, "less than or equal to 100000"),
        ({"title.x": 1}, "title is a value, not a table"),
        ({"contrasts": ["M3-M1"]}, "contrasts names 'M1' but must name a model"),
        ({"contrasts": ["M3"]}, "needs two models"),
        ({"contrasts": ["M3-M2", "M3-M2"]}, "twice"),
        ({"models.M0.extends": "M4"}, "must name an earlier model"),
        ({"models.M5.label": "empty"}, "models.M5 has no predictors"),
        ({"models.a/b.predictors": ["age"]}, "a name must be a letter"),
        ({"models.m0.predictors": ["age"]}, "only in letter case"),
        ({"audit.new.predictors": ["mmse"]}, "audit.new.reference is missing"),
    ],
)
def test_a_mistake_is_named_with_its_place(changes, message):
    with pytest.raises(InputError, match=message):
        load("ecog-dyad", changes)


def test_an_unknown_study_gets_its_near_match():
    with pytest.raises(InputError, match="Did you mean ecog-dyad"):
        load("ecog_dyad", {})


def test_broken_toml_is_reported_with_its_line(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text('kind = "survival"\ntitle = unquoted\n')
    with pytest.raises(InputError, match=r"study\.toml.*line 2"):
        load(str(path), {})


def test_too_few_permutations_to_reject_are_refused():
    with pytest.raises(InputError, match="p can never reach"):
        load("ecog-dyad", {"audit.ecog.permutations": 18})


def test_a_protocols_description_goes_when_it_is_overridden():
    study = load("ecog-dyad", {"cohort.paper": True})["default"]
    assert study.protocols["paper"].description.startswith("This run sets cohort.paper itself")

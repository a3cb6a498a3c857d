"""The simulated survey, as the ingest reads it."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict

import prodromal
from prodromal.errors import InputError
from prodromal.pipelines.simulate import DOMAIN_EFFECTS

# Values as numbers and as categories, and whether each question was asked, for those tested.
FEATURES = """
select participant_id,
    concat(variable, missing, case kind when 'categorical' then value end) as name,
    case when kind = 'numeric' and missing is null then ln(1 + value) else 1 end as x
from answers natural join questions
where domain = ? and participant_id in (select participant_id from answers where variable = 'mmse')
"""


def explained(connection, domain):
    wide = connection.sql(FEATURES, params=[domain]).pl().pivot("name", index="participant_id")
    scores = "select participant_id, household_id, value from answers natural join respondents where variable = 'mmse'"  # noqa: E501
    rows = connection.sql(scores).pl().join(wide.fill_null(0), on="participant_id")
    x, y = rows[:, 3:].to_numpy(), rows["value"].to_numpy()
    held_out = cross_val_predict(Ridge(100), x, y, groups=rows["household_id"], cv=GroupKFold(3))
    return 1 - np.mean((held_out - y) ** 2) / y.var()


def test_only_the_planted_domains_predict(study):
    effects = {"family": 0, "housing": 0.5}
    prodromal.simulate(study.folder / "mhas", source="mhas", participants=2000, effects=effects)
    summary = study.ingest(study.folder / "mhas", source="mhas")
    assert (summary.simulated, summary.rows_set_aside, summary.values_quarantined) == (True, 0, 0)
    assert {*study.column("select domain from questions where role = 'predictor'")} == {
        *DOMAIN_EFFECTS
    }
    assert len(DOMAIN_EFFECTS) == 13
    tested = dict(study.rows("select variable, participants from questions where role = 'test'"))
    assert 600 < tested["csid_informant"] < tested["csid_self"] < tested["mmse"] < 900
    assert study.rows("select count(distinct household_id) between 1200 and 1400 from respondents")[
        0
    ][0]
    with prodromal.connect(study.warehouse) as connection:
        shares = {domain: explained(connection, domain) for domain in DOMAIN_EFFECTS}
    planted = [shares.pop(domain) for domain in ("employment", "health_services", "housing")]
    assert min(planted) > 0.05
    assert max(shares.values()) < 0.01


def test_one_seed_gives_the_same_bytes_at_any_time(tmp_path, cli):
    assert cli("simulate", "a", "--source", "mhas", "--participants", 1).code == 0
    files = prodromal.simulate("b", source="mhas", participants=1)
    assert [file.read_bytes() for file in files] == [
        (tmp_path / "a" / file.name).read_bytes() for file in files
    ]
    assert b"01 Jan 2022 00:00" in files[0].read_bytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"effects": {"employmnt": 1}}, "Did you mean employment"),
        ({"effects": {"family": float("nan")}}, "must be a number"),
        ({"as_of": "2021-01-01"}, "only to adni"),
        ({"participants": 10**6}, "from 1 to 100,000"),
        ({"source": "nhanes"}, "only adni and mhas"),
    ],
)
def test_bad_settings_write_nothing(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        prodromal.simulate(tmp_path / "mhas", **{"source": "mhas", **settings})
    assert not (tmp_path / "mhas").exists()

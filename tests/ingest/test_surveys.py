"""Surveys, from their files to `answers`."""

import gzip
import json
import re
import shutil

import polars as pl
import pyreadstat
import pytest

from prodromal.errors import InputError
from prodromal.pipelines.ingest import rebuild
from prodromal.pipelines.status import status
from prodromal.pipelines.warehouse import Warehouse
from prodromal.schemas.contracts import load_source
from prodromal.schemas.surveys import read_survey
from tests.downloads import cells, write_table
from tests.test_manual import blocks

PERSONS = """
    cunicah | np | subhog_18 | subhog_21 | sex_21 | yrschool | c4_21 | c7_21 | e1_21 | tipent_21 | odd
    1       | 10 | 0         | 0         | 1      | 8        | 1     | 9     | 2     | 1         | 5
    1       | 20 | 0         | 1         | 2      | 99       | 8     | 88    |       | 1         | 5
    2       | 10 | 0         | 0         | 2      | 9        | 9     | 12    | 1     | 1         | 5
    2       | 20 | 0         | 0         | 1      | 0        | 2     |       | 1     | 1         | 5
"""
HOUSEHOLDS = """
    CUNICAH | SUBHOG_18 | SUBHOG_21 | J1_21
    1       | 0         | 0         | 3
    1       | 0         | 1         | 4
    2       | 0         | 0         | 999
"""
TESTS = "UNHHID | NP | MMSE | yrschool\n1 | 10 | 9 | 7\n2 | 20 | 28 | 1"
LABELS = {
    "c4_21": {1: "Sí", 2: "No", 8: "No responde", 9: "No sabe"},
    "c7_21": {88: "RF", 99: "DK"},
    "J1_21": {888: "RF", 999: "DK"},
}
ANSWERS = "select participant_id, coalesce(missing, value::integer::varchar) from answers where variable = '{}'"


def frame(table):
    header, *rows = cells(table)
    numbers = [[float(cell) if cell != "" else None for cell in row] for row in rows]
    return pl.DataFrame(numbers, schema=dict.fromkeys(header, pl.Float64), orient="row")


def save(path, table, **options):
    path.parent.mkdir(exist_ok=True)
    data = frame(table)
    labels = {name: LABELS[name] for name in data.columns if name in LABELS}
    write = {".dta": pyreadstat.write_dta, ".sav": pyreadstat.write_sav}[path.suffix]
    write(data, str(path), variable_value_labels=labels, **options)
    return path


def mhas(folder, format="dta", persons=PERSONS, households=HOUSEHOLDS):
    tables = {"sect_a_c_d_2021": persons, "SECT_G_J_K_SA_2021": households, "Mex_Cog_2021": TESTS}
    for name, table in tables.items():
        (write_table if format == "csv" else save)(folder / f"{name}.{format}", table)
    return folder


def answers(study, variable):
    return dict(study.rows(ANSWERS.format(variable)))


@pytest.mark.parametrize("format", ["dta", "sav", "csv"])
def test_people_households_and_tests_are_joined_and_codes_are_read_per_column(study, format):
    # A CSV writes the person's number with a leading zero.
    persons = PERSONS.replace("| 10 |", "| 010 |")
    folder = mhas(study.folder / "mhas", format, persons)
    if format == "csv":
        assert "C4_21 is '8' but must be explained" in study.refusal(folder, source="mhas")
        book = [[name, *code] for name, codes in LABELS.items() for code in codes.items()]
        write_table(
            folder / "value_codes.csv", [["Variable", "Code", "Meaning"], *book], delimiter=";"
        )
    notes = study.ingest(folder, source="mhas").notes

    assert answers(study, "c4_21") == {
        "1-10": "1",
        "1-20": "refused",
        "2-10": "dont_know",
        "2-20": "2",
    }
    assert answers(study, "c7_21") == {"1-10": "9", "1-20": "refused", "2-10": "12"}
    assert answers(study, "j1_21") == {
        "1-10": "3",
        "1-20": "4",
        "2-10": "dont_know",
        "2-20": "dont_know",
    }
    assert answers(study, "mmse") == {"1-10": "9", "2-20": "28"}
    assert study.rows("select participant_id, household_id, female, education from participants natural join respondents order by all") == [
        ("1-10", "1", 0, 8), ("1-20", "1", 1, None), ("2-10", "2", 1, 9), ("2-20", "2", 0, 0)
    ]  # fmt: skip
    assert study.rows("select variable, domain, role from questions") == [
        ("c4_21", "health", "predictor"),
        ("c7_21", "health", "predictor"),
        ("e1_21", "cognition", "cognition"),
        ("j1_21", "housing", "predictor"),
        ("mex_cog_yrschool", "mex_cog", "test"),
        ("mmse", "mex_cog", "test"),
        ("odd", "other", "design"),
        ("sex_21", "demographics", "predictor"),
        ("tipent_21", "design", "design"),
        ("yrschool", "demographics", "predictor"),
    ]
    assert study.column("select variable from questions where kind = 'categorical'") == ["c4_21"]
    assert study.rows("select value, label from answer_labels where variable = 'c4_21' and missing is null") == [(1, "Sí"), (2, "No")]  # fmt: skip
    assert study.rows("select source_file, source_line from answers where variable = 'j1_21' and value = 4") == [(f"SECT_G_J_K_SA_2021.{format}", 3)]  # fmt: skip
    assert any("in no domain, so they are never predictors: odd." in note for note in notes)
    assert study.ingest(folder).status == "unchanged"


def test_of_the_shipped_studies_a_survey_serves_the_one_that_needs_no_diagnoses(study):
    folder = mhas(study.folder / "mhas")
    scores = "UNHHID | NP | MMSE | CSID_SELF | CSID_INFORMANT\n1 | 10 | 9 | 7 | 3"
    save(folder / "Mex_Cog_2021.dta", scores)
    study.ingest(folder, source="mhas")
    for shipped in status(Warehouse(study.warehouse)).studies:
        assert shipped.can_run == (shipped.study == "survey-domains")


def test_missing_values_that_stata_and_spss_declare_keep_their_reasons(study):
    import pandas as pd

    folder = study.folder / "mhas"
    folder.mkdir()
    pyreadstat.write_dta(
        pd.DataFrame({"cunicah": range(1, 7), "np": 10, "c1": [2.5, "d", "r", "s", "x", "a"]}),
        str(folder / "sect_a_2021.dta"),
        missing_user_values={"c1": list("drsxa")},
        variable_value_labels={"c1": {"a": "Refused"}},
    )
    tests = "cunicah | np | mmse\n1 | 10 | 8\n2 | 10 | 41"
    save(folder / "mex_cog.sav", tests, missing_ranges={"mmse": [{"lo": 40, "hi": 50}]})
    study.ingest(folder, source="mhas")
    assert study.rows("select participant_id, value, missing from answers order by variable, 1") == [
        ("1-10", 2.5, None), ("2-10", None, "dont_know"), ("3-10", None, "refused"),
        ("5-10", None, "missing"), ("6-10", None, "refused"),
        ("1-10", 8, None), ("2-10", None, "missing"),
    ]  # fmt: skip


def test_a_label_says_which_sex_a_code_is(study):
    persons = (
        "cunicah | np | sex_18 | sex_21\n1 | 10 | 1 | Mujer\n2 | 10 | 2 | Hombre\n3 | 10 | 2 | "
    )
    study.ingest(study.download(sect_a_2021=persons), source="mhas")
    assert study.column("select female from participants") == [1, 0, 1]


def people(numbers, answer=1):
    return [["cunicah", "np", "subhog_21", "c4_21"], *([n, 10, 0, answer] for n in numbers)]


def test_copies_conflicts_and_rows_that_join_to_nobody_are_counted(study):
    persons = [*people(range(1, 201)), [1, 10, 0, 1], [2, 10, 0, 2], [3, "", 0, 1]]
    homes = [["cunicah", "subhog_21", "j1_21"], *([n, 0, 1] for n in (*range(1, 200), 900))]
    summary = study.ingest(mhas(study.folder / "mhas", "dta", persons, homes), source="mhas")
    assert {table["table"]: table["set_aside"] for table in summary.tables} == {
        "persons": {"A copy of another row": 1, "In quarantine": 3},
        "households": {"Joins to nobody": 2},
        "mex_cog": {"Joins to nobody": 1},
    }
    assert study.rows("select line, value from quarantine") == [
        (3, "2-10"),
        (203, "2-10"),
        (204, ""),
    ]
    assert study.rows("select count(*), count(distinct participant_id) from answers where variable = 'c4_21'") == [(199, 199)]  # fmt: skip
    assert any("has no row for the household of 1 participants" in note for note in summary.notes)


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("sect_a_c_d_2018", PERSONS, "could each be the table persons"),
        ("sect_a_c_d_2021", PERSONS.replace("np", "pn"), "has no column NP"),
        ("sect_a_c_d_2021", PERSONS.replace("| 20 |", "| 10 |"), "line 2: CUNICAH + NP is '1-10' which is also on another line"),
        ("SECT_G_J_K_SA_2021", "cunicah | subhog_15 | j1\n1 | 0 | 1", "is joined on SUBHOG_15, which sect_a_c_d_2021.dta does not have"),
        ("Mex_Cog_2021", "cunicah | np | mmse\n7 | 10 | 1", "1 of 1 rows join to nobody in sect_a_c_d_2021.dta"),
    ],
)  # fmt: skip
def test_files_that_do_not_belong_together_are_refused(study, name, table, message):
    folder = mhas(study.folder / "mhas")
    save(folder / f"{name}.dta", table)
    assert message in study.refusal(folder, source="mhas")


def test_a_withdrawn_household_is_erased_and_the_labels_survive(study, cli):
    def download(name, count):
        homes = [["cunicah", "subhog_21", "J1_21"], [1, 0, 999], *([n, 0, n] for n in range(2, 10))]
        folder = study.folder / name
        save(folder / "sect_a_2021.dta", people(range(1, count + 1), answer=8))
        return save(folder / "sect_g_2021.dta", [*homes, [10, 0, 31.25]]).parent

    study.ingest(download("first", 10), source="mhas")
    study.ingest(download("second", 9) / "sect_a_2021.dta")
    assert study.column("select participant_id from withdrawn") == ["10-10"]
    assert study.rows("from source.households where j1_21 = 31.25") == []
    changes = {t["table"]: t["withdrawn"] for t in json.loads(cli("diff", "--json").out)["tables"]}
    assert (changes["respondents"], changes["answers"], changes["questions"]) == (1, 2, 0)

    before = study.rows("from answers order by all")
    assert cli("prune", "--erase-withdrawn", "--yes").code == 0
    (erased,) = (study.warehouse / "store").glob("*.erased")
    assert pl.read_parquet(erased)["2"].to_list()[-2:] == ["9", None]
    (study.warehouse / "views" / "v.sql").write_text("select 1")
    assert rebuild(study.warehouse).status == "published"
    assert study.rows("from answers order by all") == before

    emptied = save(study.folder / "third" / "sect_a_2021.dta", people(range(1, 10), answer=1))
    study.ingest(emptied)
    save(emptied, people(range(1, 10), answer=""))
    assert "c4_21 for 0 participants, down from 9" in study.refusal(emptied)


def transport(folder, name, table):
    folder.mkdir(exist_ok=True)
    plain = folder / f"{name}.xpt"
    pyreadstat.write_xport(frame(table), str(plain), file_format_version=5)
    plain.with_suffix(".xpt.gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    return folder


def test_nhanes_needs_only_its_transport_files_and_cycles_are_different_people(study, cli):
    folder = transport(study.folder / "xpt", "DEMO_G", "SEQN | RIAGENDR | WTINT2YR\n1 | 2 | 9999")
    transport(folder, "WHQ_G", "SEQN | WHD020\n1 | 7777")
    study.ingest(folder, source="nhanes")
    assert not any(
        shipped["can_run"] for shipped in json.loads(cli("status", "--json").out)["studies"]
    )

    later = transport(study.folder / "later", "CFQ_H", "SEQN | CFDCSR\n2 | 7\n3 | 9")
    assert "2 of 2 rows join to nobody in DEMO_H" in study.refusal(later)
    transport(later, "DEMO_H", "SEQN | RIAGENDR\n1 | 1\n2 | 1\n3 | 1")
    assert "are in several cycles" in study.refusal(later)
    transport(later, "DEMO_H", "SEQN | RIAGENDR\n2 | 1\n3 | 1")
    transport(later, "MCQ_H", "SEQN | MCQ084 | MCQ999\n2 | 9 | 7")
    assert "refused or don't know in mcq999. Add a value_codes.csv" in study.refusal(later)
    write_table(
        later / "value_codes.csv", "file | variable | code | meaning\nMCQ_H | MCQ999 | 7 | Refused"
    )
    assert study.ingest(later).participants_withdrawn == 0
    (shipped,) = (
        s for s in status(Warehouse(study.warehouse)).studies if s.study == "survey-domains"
    )
    assert (shipped.can_run, shipped.needs) == (False, ["cfdast", "cfdds"])

    assert study.rows("from respondents") == [("1", "1", "G"), ("2", "2", "H"), ("3", "3", "H")]
    assert study.rows("select variable, role, value, missing from answers natural join questions where variable != 'riagendr' order by all") == [
        ("cfdcsr", "test", 7, None),
        ("cfdcsr", "test", 9, None),
        ("mcq084", "cognition", None, "dont_know"),
        ("mcq999", "predictor", None, "refused"),
        ("whd020", "predictor", None, "refused"),
        ("wtint2yr", "design", 9999, None),
    ]  # fmt: skip


def test_nhanes_ends_of_scales_are_amounts_and_never_is_no_age(study):
    folder = transport(study.folder / "xpt", "DEMO_H", "SEQN | RIAGENDR\n1 | 2")
    transport(folder, "DBQ_H", "SEQN | DBD895 | DBD905\n1 | 5555 | 0")
    transport(folder, "DIQ_H", "SEQN | DID040 | DID320\n1 | 666 | 5555")
    transport(folder, "SMQ_H", "SEQN | SMD030 | SMQ050Q\n1 | 0 | 66666")
    study.ingest(folder, source="nhanes")
    assert study.rows("select variable, code, value, missing from answers where variable != 'riagendr' order by all") == [
        ("dbd895", 5555, 22, None),
        ("dbd905", 0, 0, None),
        ("did040", 666, 0, None),
        ("did320", 5555, None, "off_scale"),
        ("smd030", 0, None, "off_scale"),
        ("smq050q", 66666, 50, None),
    ]  # fmt: skip


def test_every_open_end_in_the_real_nhanes_codebook_has_its_amount_built_in(shared):
    survey, ends = load_source("nhanes").survey, set()
    book = pl.read_csv(shared / "data/nhanes/value_codes.csv", infer_schema=False)
    for variable, code, label in book.select("variable", "code", "meaning").unique().rows():
        is_end = re.search(r"(?i)(more|less) than|or (more|less|older|over)", label)
        rules = list(survey.rules(variable)) if is_end else []
        if any(rule.kind == "numeric" for rule in rules):
            amounts = [rule.amounts[float(code)] for rule in rules if float(code) in rule.amounts]
            (amount,) = amounts or [float(code)]
            limit = float(re.search(r"\d+", label.replace(",", ""))[0])
            assert amount == limit + {"more": 1, "less": -1, "": 0}[(is_end[1] or "").lower()], (
                variable
            )
            ends |= {variable.lower()} if amounts else set()
    assert ends == {"alq155", "dbd895", "dbd900", "did040", "did060", "fsd670zw", "smq050q"}


def test_real_nhanes_gives_the_codebooks_counts_with_or_without_them(study, shared):
    nhanes, folder = shared / "data" / "nhanes", study.folder / "xpt"
    folder.mkdir()
    for name in ("DEMO_H.xpt", "CFQ_H.xpt", "DIQ_H.xpt.gz"):
        shutil.copy(nhanes / "xpt" / name, folder)
    summary = "select variable, kind, missing, count(*), sum(value)::float from answers natural join questions group by all order by all"
    assert study.ingest(folder, source="nhanes").values_quarantined == 0
    alone = study.rows(summary)
    study.ingest([nhanes / "value_codes.csv", nhanes / "variables.csv"])
    assert study.rows(summary) == alone
    assert study.rows("select count(*) from answers where missing = 'dont_know'") == study.rows(
        "select sum(count::integer) from raw.value_codes where meaning ilike 'don''t know%' and file in ('DEMO_H', 'CFQ_H', 'DIQ_H')"
    )
    assert study.rows("select max(value) from answers where variable = 'did320'")[0][0] < 1000


DESCRIPTION = """
name: village
person: id
household: home
tables:
  people: {files: Wave 1 people.csv, domain: rest}
  scores: {files: scores*, tests: true}
domains:
  work: {label: Work, variables: w_*}
  rest: {}
codes:
  - {variables: w_*, missing: {-9: refused}}
"""
VILLAGE = """
    ID  | Home | w_hours | w_job   | it's "odd" too
    a01 | 7    | -9      | Farmer  | 1.5
    a02 | 7    | Refused | -9      | 2
    7   |      | 40      | Teacher |
"""


def test_a_described_survey_keeps_its_description(study, cli):
    folder = study.download(**{"Wave 1 people": VILLAGE, "scores": "id | recall\na01 | 3"})
    (folder / "survey.yaml").write_text(DESCRIPTION)
    assert cli("ingest", folder, "--source", folder).code == 0
    assert answers(study, "w_hours") == {"a01": "refused", "a02": "refused", "7": "40"}
    assert study.rows("select participant_id, label from answers join answer_labels using (variable, value) order by all") == [("7", "Teacher"), ("a01", "Farmer")]  # fmt: skip
    assert study.column("select household_id from respondents") == ["person 7", "7", "7"]
    assert study.column("select variable from questions where domain = 'rest'") == [
        'it\'s "odd" too'
    ]

    assert "cannot name a variable" in study.refusal(folder, rename={"w_job": "^w.*$"})
    (folder / "survey.yaml").write_text(DESCRIPTION.replace("person: id", "person: id home"))
    assert "would change everyone's id" in cli("ingest", folder, "--source", folder).err
    (folder / "survey.yaml").write_text(DESCRIPTION.replace("  scores:", "  #"))
    assert [t["table"] for t in study.ingest(folder, source=folder).tables] == ["people"]
    shutil.rmtree(folder)
    assert rebuild(study.warehouse).status == "unchanged"
    assert [cli(command).code for command in ("status", "diff", "releases")] == [0, 0, 0]


def test_the_manuals_description_and_query_work(study):
    folder = study.download(
        people="id | home | sex | hours | m_1\n1 | 5 | 2 | 999 | 1\n2 | 5 | 1 | 9 | 1",
        homes="home | rooms\n5 | 3",
    )
    (folder / "survey.yaml").write_text(*blocks("surveys.md", "yaml"))
    study.ingest(folder, source=folder)
    assert sorted(study.rows(*blocks("surveys.md", "sql"))) == [("housing", 2, 0), ("work", 1, 1)]
    assert study.column("select female from participants") == [1, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("household:", "houshold:", "houshold is not a key. Did you mean household?"),
        ("domain: rest", "domain: rst", "the domain rst of people is not in domains"),
        ("name: village", "name: adni", "is taken by a built-in source"),
        ("scores*", "*scores", "Put quotes around a pattern"),
        ("rest: {}", "Rest!: {}", "domains.Rest!"),
        (DESCRIPTION, "", "valid dictionary"),
    ],
)
def test_a_mistake_in_the_description_is_named(study, old, new, message):
    (study.folder / "survey.yaml").write_text(DESCRIPTION.replace(old, new))
    with pytest.raises(InputError) as error:
        study.ingest(study.folder, source=study.folder)
    assert message in str(error.value)


def test_a_household_file_of_an_earlier_wave_is_refused(study):
    earlier = "CUNICAH | SUBHOG_18 | J1_18\n1 | 0 | 3\n2 | 0 | 4"
    folder = mhas(study.folder / "mhas", households=earlier)
    assert "has SUBHOG_21, so it is of a later wave" in study.refusal(folder, source="mhas")


def test_a_name_that_two_tests_share_stands_for_neither(study):
    folder = mhas(study.folder / "mhas")
    save(folder / "informant.dta", "UNHHID | NP | MMSE\n1 | 10 | 3")
    study.ingest(folder, source="mhas")
    assert answers(study, "mmse") == {}
    assert answers(study, "informant_mmse") == {"1-10": "3"}
    assert answers(study, "mex_cog_mmse") == {"1-10": "9", "2-20": "28"}


def test_a_table_of_households_needs_the_household(study):
    (described,) = blocks("surveys.md", "yaml")
    with pytest.raises(InputError, match="household must name the columns"):
        read_survey(described.replace("household: home\n", ""), "survey.yaml")

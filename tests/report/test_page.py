import csv
from functools import partial

from prodromal.pipelines.report import figures
from prodromal.pipelines.report.numbers import Result
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.report.tripod import OPEN, TOPICS, checklist

MARKUP = "<script>alert(1)</script> costs $5^$"


def table(name="t", rows=(("a", "1"),)):
    return Table(name, "Caption.", ["Label", "Value"], rows)


def figure(label="M3 vs M2"):
    rows = [(label, Result(0.02, 0.01, 0.03, 100, 20))]
    return Figure("f", "Caption.", partial(figures.forest, figures.Forest("Title", "C", rows)))


def read_csv(path):
    return list(csv.reader(path.read_text(encoding="utf-8").splitlines()))


def test_tables_and_figures_are_numbered_apart_and_the_supplement_has_its_own_series():
    page = Page("Title", "Byline", simulated=False)
    results, supplement = page.section("Results", "A"), page.section("Supplement", "B")
    shown = [results.show(table()), supplement.show(table("s")), results.show(figure())]
    assert shown == ["Table 1", "Table S1", "Figure 1"]
    assert results.show(table("u")) == page.cite("u") == "Table 2"


def test_users_text_stays_text_in_the_page_the_figures_and_the_spreadsheets(tmp_path):
    page = Page(MARKUP, MARKUP, simulated=False, findings=[(MARKUP, MARKUP)], cautions=[MARKUP])
    section = page.section("Results", MARKUP)
    section.say(MARKUP)
    section.show(table(rows=[[MARKUP, "1"], ["=1+1", "2"]]))
    section.show(figure(MARKUP))
    page.write(tmp_path)
    assert "<script" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    svg = (tmp_path / "figures/f.svg").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; costs $5^$" in svg
    assert read_csv(tmp_path / "tables/t.csv")[2] == ["'=1+1", "2"]


def test_only_simulated_data_are_marked_and_then_in_every_file(tmp_path):
    for simulated in (True, False):
        folder = tmp_path / str(simulated)
        folder.mkdir()
        page = Page("Title", "Byline", simulated)
        section = page.section("Results", "A")
        section.show(table())
        section.show(figure())
        page.write(folder)
        for name in ("report.html", "tables/t.csv", "figures/f.svg"):
            assert ("simulated data" in (folder / name).read_text(encoding="utf-8")) == simulated
        assert (folder / "figures/f.pdf").read_bytes().startswith(b"%PDF")


def test_a_short_row_ends_in_a_remark_across_the_table(tmp_path):
    page = Page("Title", "Byline", simulated=False)
    rows = [["Subset", "Skipped. No events."]]
    page.section("Results", "A").show(Table("t", "Caption.", ["Analysis", "N", "C"], rows))
    page.write(tmp_path)
    assert 'colspan="2">Skipped. No events.' in (tmp_path / "report.html").read_text("utf-8")
    assert read_csv(tmp_path / "tables/t.csv")[1] == ["Subset", "Skipped. No events.", ""]


def test_a_spreadsheet_keeps_the_printed_figures_and_every_column(tmp_path):
    page = Page("Title", "Byline", simulated=True)
    header, row = ["Origin", "=Score", "=Score"], ["-x", "−0.50 (−0.70 to 0.10)", "1,643"]
    page.section("Results", "A").show(Table("t", "Caption.", header, [row]))
    page.write(tmp_path)
    assert read_csv(tmp_path / "tables/t.csv") == [
        ["Origin", "'=Score", "'=Score (2)", "Origin (2)"],
        ["'-x", *row[1:], "simulated data"],
    ]


def test_the_checklist_covers_all_27_items_and_leaves_unanswered_ones_open():
    assert {int(item.rstrip("abcdefg–")) for item in TOPICS} == set(range(1, 28))
    rows = {row[0]: row[2:] for row in checklist({"11": "Medians."}).rows}
    assert rows["11"] == ["Filled", "Medians."]
    assert rows["17"] == [OPEN]

"""The parts of a report that every kind of study has: its byline, sources and skipped analyses."""

from prodromal import __version__
from prodromal.pipelines.report.numbers import count
from prodromal.pipelines.report.page import Page, Table
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.settings import Study


def new_page(study: Study, release: Release) -> Page:
    facts = [release.origin, f"release {release.id}", f"prodromal {__version__}"]
    if study.protocols:
        facts.insert(2, f"{study.protocol} protocol")
    return Page(study.title, " · ".join(facts), release.simulated)


def data_sources(page: Page, study: Study, release: Release, results: Results) -> None:
    rows = [
        [
            table.name,
            table.file,
            table.downloaded_on or "not recorded",
            count(results[f"source.{table.name}.rows"].estimate),
        ]
        for table in release.tables
    ]
    header = ["Table", "File", "Downloaded", "Rows"]
    table = Table("sources", "Source tables of the release.", header, rows, text_columns=3)
    cited = page.section("Supplement", "Source tables").show(table)
    page.section("Methods", "Data").say(
        f"The analysis read warehouse release {release.id}, built from the files in {cited}.",
        "They hold simulated data." if release.simulated else study.credit,
    )


def skipped_analyses(page: Page, results: Results) -> None:
    if not results.skipped:
        return
    table = Table(
        "skipped",
        "Analyses that were skipped, and why.",
        ["Analysis", "Reason"],
        list(results.skipped.values()),
        text_columns=2,
    )
    cited = page.section("Supplement", "Skipped analyses").show(table)
    page.cautions.append(f"Some planned analyses were skipped; {cited} gives each reason.")

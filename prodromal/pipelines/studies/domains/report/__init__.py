"""The report of a domains study. It is given the results table, and never the respondents."""

from collections.abc import Mapping

from prodromal.pipelines.report.page import Page
from prodromal.pipelines.studies import provenance
from prodromal.pipelines.studies.domains.report import findings, methods, sections
from prodromal.pipelines.studies.domains.report.evidence import Evidence
from prodromal.pipelines.studies.domains.settings import DomainsStudy
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results


def report(protocols: Mapping[str, DomainsStudy], release: Release, results: Results) -> Page:
    study = next(iter(protocols.values()))
    evidence, page = Evidence(study, results), provenance.new_page(study, release)
    page.findings += findings.findings(evidence)
    page.cautions += findings.cautions(evidence)
    sections.respondents(page, evidence)
    sections.all_domains(page, evidence)
    sections.by_domain(page, evidence, "alone")
    sections.by_domain(page, evidence, "without")
    sections.variants(page, evidence)
    sections.attention(page, evidence)
    provenance.data_sources(page, study, release, results)
    methods.methods(page, evidence)
    provenance.skipped_analyses(page, results)
    methods.tripod(page, evidence)
    return page

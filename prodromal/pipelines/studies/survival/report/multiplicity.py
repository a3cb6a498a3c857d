"""The report's Holm-adjusted sensitivity contrasts."""

from prodromal.pipelines.report.numbers import interval, listed, p_value
from prodromal.pipelines.report.page import Page, Table
from prodromal.pipelines.studies.survival.report.conclusion import LEVEL
from prodromal.pipelines.studies.survival.report.evidence import Evidence, versus


def multiplicity(page: Page, evidence: Evidence) -> str:
    """Show the table, and return the sentence that cites it."""
    study, results, rows, clear = evidence.study, evidence.results, [], []
    for name, settings in study.sensitivity.items():
        label, contrast = settings.label or name, study.contrast_of(settings)
        key = f"sensitivity.{name}.{contrast}"
        if adjusted := results.get(f"{key}.p_holm"):
            tests = map(p_value, (results.value(f"{key}.p"), adjusted.estimate))
            rows.append([label, versus(contrast), interval(results[key]), *tests])
            clear += [f"“{label}”"] * (adjusted.estimate <= LEVEL)
    if len(rows) < 2:
        return ""
    table = Table(
        "holm",
        "Sensitivity contrasts, adjusted for their number.",
        ["Analysis", "Contrast", "ΔC (95% CI)", "p", "Holm's p"],
        rows,
        "Two-sided p-values from the same bootstrap as the intervals, which holds the fitted "
        "models fixed and so can make them too small. The rows of this table are the family.",
        text_columns=2,
    )
    cited = page.section("Supplement", "Multiplicity").show(table)
    which = "all" if len(clear) == len(rows) else f"only {listed(clear)}" if clear else "none"
    return f"Of the contrasts in {cited}, {which} differed from zero after Holm's adjustment."

from benchmarks.__main__ import PAGE, ROOT, SECTION, rewrite


def test_each_section_has_its_benchmark_and_is_rewritten_alone():
    page = PAGE.read_text()
    names = SECTION.findall(page)
    assert names
    assert all((ROOT / "benchmarks" / f"{name}.py").is_file() for name in names)
    rewritten = rewrite(page, names[1], r"| a \1 table |")
    pairs = zip(SECTION.finditer(page), SECTION.finditer(rewritten), strict=True)
    assert [old[1] for old, new in pairs if old[0] != new[0]] == [names[1]]
    assert r"| a \1 table |" in rewritten

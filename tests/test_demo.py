import re
from importlib.util import find_spec

from prodromal.pipelines import demo
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.runner import Run


def test_the_demo_shows_every_shipped_study_and_needs_no_network_library():
    assert {showing.study for showing in demo.SHOWINGS} == set(study_file.SHIPPED)
    for showing in demo.SHOWINGS:
        settings = showing.shorter | showing.without_networks
        assert not next(iter(study_file.load(showing.study, settings).values())).deep_learning


def test_each_study_gets_a_warehouse_of_its_source_and_a_link(cli, monkeypatch, tmp_path):
    simulate, calls = demo.simulate, []

    def run(study, out, warehouse, settings):
        calls.append((study, warehouse.name, "models" in settings))
        out.mkdir(parents=True)
        (out / "report.html").touch()
        return Run(out, None)

    monkeypatch.setattr(demo, "run", run)
    monkeypatch.setattr(demo, "simulate", lambda *a, **k: simulate(*a, **k, participants=200))
    monkeypatch.setattr(demo, "find_spec", lambda name: name != "torch" and find_spec(name))
    (tmp_path / "demo/runs/ecog-dyad").mkdir(parents=True)
    code, out, _ = cli("demo")
    links = re.findall(r'href="(.*?)"', (tmp_path / "demo/index.html").read_text())
    assert (code, out.split()) == (0, [f"demo/{link}" for link in links])
    assert links[0] == "runs/ecog-dyad-2/report.html"
    assert calls == [
        ("ecog-dyad", "warehouse", False),
        ("cdrsb-forecast", "warehouse", True),
        ("adas-items", "warehouse", False),
        ("survey-domains", "survey-warehouse", True),
    ]

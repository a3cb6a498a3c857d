import numpy as np

from prodromal.pipelines.studies.comparison import same
from prodromal.pipelines.studies.folder import read_models, write_model


def saved(model, folder):
    (folder / "models").mkdir()
    write_model(folder, "m", model, "simulated data")
    return read_models(folder)["m"]


def test_numpy_scalars_come_back_as_numbers(tmp_path):
    model = {"count": np.int64(3), "rate": np.float32(0.5), "used": np.False_}
    assert saved(model, tmp_path) == {"count": 3, "rate": 0.5, "used": False}


def test_a_model_with_a_gap_or_an_open_end_agrees_with_its_saved_copy(tmp_path):
    model = {"limits": [-np.inf, np.inf], "median": np.nan, "weights": np.array([1.0, np.nan])}
    copy = saved(model, tmp_path)
    assert same(copy, model)
    assert not same(copy, model | {"median": 0.0})
    assert not same(copy, model | {"limits": [np.inf, np.inf]})

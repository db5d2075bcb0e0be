import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import yoin
from yoin.persistence.archive import read_archive, write_archive
from yoin.persistence.files import FORMAT
from yoin.persistence.schema import NUMBER, At, Model, Record

SERIES = pd.DataFrame(yoin.datasets.lorenz(400), columns=["x", "y", "z"])


@pytest.fixture
def saved(tmp_path):
    reservoir = yoin.Reservoir(units=12, leak=np.linspace(0.5, 1, 12), cell=yoin.ExcitatoryInhibitory(drive="tanh"))
    model = yoin.ESNRegressor(reservoir, ridge=1e-3).fit(SERIES[:299], SERIES[1:300])
    yoin.save(model, tmp_path / "model.yoin")
    return model, tmp_path / "model.yoin"


def test_a_loaded_regressor_predicts_generates_and_learns_alike(saved):
    model, copy = saved[0], yoin.load(saved[1])
    np.testing.assert_array_equal(copy.generate(20), model.generate(20))
    for each in (model, copy):
        each.partial_fit(SERIES[299:-1], SERIES[300:])
    np.testing.assert_array_equal(copy.predict(SERIES), model.predict(SERIES))
    assert repr(copy) == repr(model)


@pytest.mark.parametrize("labels", [["a", "b"], np.array(["a", "b"], dtype=object), [True, False], [3, 7]])
def test_a_loaded_classifier_keeps_its_labels(tmp_path, labels):
    sequences = np.split(SERIES.to_numpy(), 10)
    model = yoin.ESNClassifier(yoin.Reservoir(units=10)).fit(sequences, np.tile(labels, 5))
    yoin.save(model, tmp_path / "m")
    np.testing.assert_array_equal(yoin.load(tmp_path / "m").predict(sequences), model.predict(sequences), strict=True)


def test_an_unfitted_model_keeps_its_settings(tmp_path):
    yoin.save(yoin.Reservoir(units=np.int64(7), random_state=None), tmp_path / "m")
    assert yoin.load(tmp_path / "m").get_params() == yoin.Reservoir(units=7, random_state=None).get_params()


def test_a_save_that_fails_leaves_the_old_file(saved, monkeypatch):
    model, path = saved
    before = path.read_bytes()

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match=r"model\.yoin"):
        yoin.save(model, path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize("length", [0, 3, 40, 1000, -1])
def test_a_truncated_file_says_so(saved, length):
    saved[1].write_bytes(saved[1].read_bytes()[:length])
    with pytest.raises(ValueError, match="is truncated"):
        yoin.load(saved[1])


def test_a_foreign_file_says_so(tmp_path):
    np.savez(tmp_path / "arrays.npz", a=np.ones(3))
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="not a yoin model"):
            yoin.load(path)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({"format": 99}, "newer yoin"),
        ({"format": 1, "written_by": "", "model": {"object": ["Popen", {}]}}, "damaged"),
        ({"format": 2, "source": None, "model": {"kind": "save"}}, "damaged"),
        ({"format": 0}, "damaged"),
    ],
)
def test_a_newer_file_or_an_unknown_class_is_refused(tmp_path, manifest, message):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("yoin-model.json", json.dumps(manifest))
    with pytest.raises(ValueError, match=message):
        yoin.load(tmp_path / "m")


@given(place=st.floats(0, 1, exclude_max=True))
def test_a_flipped_byte_is_refused_or_harmless(saved, place):
    model, path = saved
    content = bytearray(path.read_bytes())
    content[int(place * len(content))] ^= 0x55
    path.with_name("flipped").write_bytes(content)
    try:
        copy = yoin.load(path.with_name("flipped"))
    except ValueError:
        return
    np.testing.assert_array_equal(copy.generate(5), model.generate(5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda learned: learned.pop("coef"), "coef is missing"),
        (lambda learned: learned.update(extra=1), "extra is unknown"),
        (lambda learned: learned.update(scale=np.ones(7)), "scale: expected a length of 3"),
        (lambda learned: learned.update(washout="long"), "washout: expected int"),
    ],
)
def test_a_file_that_departs_from_the_schema_is_refused(saved, change, message):
    tree = read_archive(saved[1], FORMAT)
    change(tree["model"]["learned"])
    with saved[1].open("wb") as file:
        write_archive(tree, file)
    with pytest.raises(yoin.InputError, match=message):
        yoin.load(saved[1])


def test_a_panel_takes_as_few_members_as_one_series(tmp_path):
    yoin.save(yoin.Forecaster().fit(np.random.default_rng(0).standard_normal((100, 100))), tmp_path / "m")
    assert len(zipfile.ZipFile(tmp_path / "m").namelist()) < 50


def test_a_renamed_attribute_keeps_its_name_in_the_file():
    class Line:
        pass

    class Point:
        pass

    line, point = Line(), Point()
    line.gradient_, line.start_, point.height = 2.0, point, 3.0
    schema = Model(Line, [], {"slope": At("gradient_", NUMBER), "start": Record(Point, {"y": At("height", NUMBER)})})
    tree = schema.write(line)
    assert tree["learned"] == {"slope": 2.0, "start": {"y": 3.0}}
    opened = schema.read(tree, {})
    assert (opened.gradient_, opened.start_.height) == (2.0, 3.0)

"""Whole processes under strain. No case may lose data, hang, or end in a traceback."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import yoin as package

resource = pytest.importorskip("resource")

COMMANDS = {
    "forecast": "forecast wave.csv",
    "demo": "demo",
    "generate": "generate wave.csv --units 150",
    "recall": "recall patterns.txt",
    "anneal": "anneal graph.txt",
    "classify": "classify labels.csv --target side",
}
each_command = pytest.mark.parametrize("line", COMMANDS.values(), ids=COMMANDS)
PATIENCE = 120  # seconds, after which a process counts as hung


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wave = pd.Series(np.sin(np.arange(180) / 5), name="wave")
    wave.to_csv("wave.csv", index=False)
    pd.DataFrame({"wave": wave, "side": np.where(wave > 0, "up", "down")}).to_csv("labels.csv", index=False)
    Path("patterns.txt").write_text("++++----+-+-\n+-+-+-+-++--\n")
    Path("graph.txt").write_text("4 4\n1 2 1\n2 3 1\n3 4 1\n4 1 1\n")


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def start(line, *, limits=(), env=None, first="", **streams):
    """`first` is code to run in the process before the command."""
    # joblib loads before the limits, since its semaphores are files too.
    preamble = [f"resource.setrlimit({kind}, ({most}, {most}))" for kind, most in limits]
    script = "\n".join(
        ["import joblib, os, resource, signal", "signal.signal(2, signal.default_int_handler)", *preamble, first]
    )
    return subprocess.Popen(
        [sys.executable, "-c", f"{script}\nfrom yoin.cli import main\nmain()", *line.split()],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
        env=os.environ | (env or {}),
        text=True,
        start_new_session=True,
    )


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert process.returncode == status, err
    assert not any(word in (err or "") for word in ("Traceback", "Exception", "Warning")), err
    return out, err


def abandoned_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return open(writer, "wb")


@each_command
def test_a_full_disk_leaves_the_old_file(line):
    Path("old.csv").write_text("precious")
    before = files()
    _, err = finish(start(f"{line} --out old.csv", limits=[(resource.RLIMIT_FSIZE, 10)]), 1)
    assert err.endswith("Error: old.csv: File too large.\n")
    assert files() == before


@pytest.fixture
def planning():
    """A command with every side table and every output of a planner's."""
    days = pd.date_range("2024-01-01", periods=120)
    table = pd.MultiIndex.from_product([["north", "south"], ["nuts", "figs"], days], names=["shop", "item", "date"])
    sold = np.random.default_rng(0).poisson(np.tile(np.where(days.day == 10, 90, 30), 4))
    table.to_frame().assign(sold=sold, state="final").to_csv("sales.csv", index=False)
    Path("events.csv").write_text("name,date\n" + "".join(f"Fair,2024-0{month}-10\n" for month in range(1, 6)))
    Path("changes.csv").write_text("series,from,to,factor\nnorth/*,2024-05,2024-05,2\n")
    return (
        "forecast sales.csv --id shop --id item --totals --where state=final --horizon 32 --events events.csv "
        "--adjust changes.csv --by M --anomalies anomalies.csv --effects effects.csv --out months.csv"
    )


def test_a_disk_that_fills_at_the_model_leaves_all_of_a_planners_files(planning):
    for name in ("anomalies.csv", "effects.csv", "months.csv"):
        Path(name).write_text("precious")
    before = files()
    _, err = finish(start(f"{planning} --save model", limits=[(resource.RLIMIT_FSIZE, 10_000)]), 1)
    assert err.endswith("Error: model: File too large.\n")
    assert files() == before


@pytest.mark.parametrize("option", ["anomalies", "effects"])
def test_a_planners_output_that_cannot_be_written_is_named(yoin, planning, option):
    line = planning.replace(f"{option}.csv", "absent/out.csv")
    assert f"--{option} absent/out.csv cannot be written" in yoin(line, 1).err


@pytest.mark.parametrize(("option", "path"), [("--events", "events.csv"), ("--adjust", "changes.csv")])
def test_a_side_table_that_is_cut_off_or_mistaken_is_named_and_nothing_is_written(yoin, planning, option, path):
    whole = Path(path).read_bytes()
    for content in (b"", whole[: whole.index(b"2024") + 2], bytes(range(256)), Path("graph.txt").read_bytes()):
        Path(path).write_bytes(content)
        before = files()
        assert f"Error: In {option}" in yoin(planning, 1).err
        assert files() == before


def test_a_thousand_events_do_not_hide_the_one_that_matters(yoin, planning):
    days = pd.date_range("2019-01-01", periods=1000)
    with open("events.csv", "a") as file:
        file.writelines(f"Day {number},{day:%Y-%m-%d}\n" for number, day in enumerate(days))
    yoin(planning)
    effects = pd.read_csv("effects.csv")
    assert set(effects["name"]) == {"Fair"}
    assert effects["effect"].min() > 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_model_is_not_replaced_if_its_forecast_cannot_be_printed(yoin):
    yoin("forecast wave.csv --save model")
    Path("more.csv").write_text("wave\n0.5\n0.6\n")
    before = files()
    with open("/dev/full", "w") as full:
        _, err = finish(start("forecast more.csv --model model --save model", stdout=full), 1)
    assert err.endswith("Error: standard output: No space left on device.\n")
    assert files() == before


@each_command
def test_a_folder_that_cannot_be_written_is_named(yoin, line):
    for out in ("absent/out.csv", "graph.txt/out.csv"):
        assert f"--out {out} cannot be written" in yoin(f"{line} --out {out}", 1).err


def test_a_protected_file_is_kept(yoin, monkeypatch):
    Path("old.csv").write_text("precious")
    # Permissions do not stop root, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: (Path(path).name, mode) != ("old.csv", os.W_OK))
    assert "write-protected" in yoin("anneal graph.txt --out old.csv", 1).err
    with pytest.raises(PermissionError):
        package.save(package.RLS(), "old.csv")
    assert Path("old.csv").read_text() == "precious"


@each_command
def test_a_closed_pipe_is_no_error(line):
    with abandoned_pipe() as pipe:
        _, err = finish(start(line, stdout=pipe))
    assert "Error" not in err


def test_files_are_written_though_nobody_listens():
    with abandoned_pipe() as pipe:
        finish(start("forecast wave.csv --save model", stdout=pipe, stderr=pipe))
    assert len(package.load("model").forecast()) == 12


def test_streams_that_are_closed_from_the_start():
    out, _ = finish(start("anneal graph.txt", first="import sys; sys.stderr = None"))
    assert out == "node,side\n1,0\n2,1\n3,0\n4,1\n"
    assert (
        "standard output: it is closed"
        in finish(start("anneal graph.txt", first="import sys; sys.stdout = None"), 1)[1]
    )


def test_more_images_than_a_process_may_have_open():
    Path("stored").mkdir()
    for number, picture in enumerate(np.random.default_rng(0).random((150, 8, 8)) < 0.5):
        Image.fromarray(picture).save(f"stored/{number}.png")
    finish(start("recall stored --out mended", limits=[(resource.RLIMIT_NOFILE, 64)]))
    assert len(list(Path("mended").iterdir())) == 150


def test_running_out_of_memory_gets_a_message():
    line, threads = "recall --num-neurons 16000 --rule hebb", {"OPENBLAS_NUM_THREADS": "1"}
    assert (
        "the memory ran out" in finish(start(line, limits=[(resource.RLIMIT_DATA, 1_800_000_000)], env=threads), 1)[1]
    )


def signalling(module, function):
    """Code that prints a line whenever that function is called."""
    return (
        f"import {module} as module; original = module.{function}\n"
        f"module.{function} = lambda *a, **k: (os.write(1, b'now\\n'), original(*a, **k))[1]"
    )


@pytest.mark.parametrize(
    ("line", "first", "number"),
    [
        ("forecast many.csv --jobs 1", signalling("yoin.forecasting.pipeline", "progress"), signal.SIGINT),
        ("forecast many.csv --jobs 2", signalling("yoin.forecasting.pipeline", "progress"), signal.SIGINT),
        ("forecast many.csv --jobs 2", signalling("yoin.forecasting.pipeline", "progress"), signal.SIGTERM),
        ("generate --units 3000", signalling("yoin.force.engine", "progress"), signal.SIGINT),
        (
            "anneal graph.txt --sweeps 9000000 --reads 9999",
            signalling("yoin.hopfield.annealing", "progress"),
            signal.SIGINT,
        ),
        (
            "recall --num-neurons 5000 --num-patterns 3000 --rule margin",
            signalling("yoin.hopfield.rules", "interruptible"),
            signal.SIGINT,
        ),
        ("classify many.csv --target side", signalling("yoin.generec.training", "progress"), signal.SIGINT),
    ],
    ids=["forecast", "workers", "terminated", "generate", "anneal", "recall", "classify"],
)
def test_a_signal_in_the_middle_of_a_fit_stops_it_and_writes_nothing(line, first, number):
    walks = np.random.default_rng(0).standard_normal(200_000).cumsum()
    table = pd.DataFrame({"unique_id": np.repeat(np.arange(1000), 200), "y": walks})
    table.assign(side=np.where(walks > walks.mean(), "up", "down")).to_csv("many.csv", index=False)
    Path("old.csv").write_text("precious")
    before, process = files(), start(f"{line} --out old.csv", first=first)
    assert process.stdout.readline() == "now\n"
    time.sleep(0.3)
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)  # as a terminal and `kill` send them
    finish(process, 128 + number)
    assert files() == before


def test_ctrl_c_inside_the_compiler_is_not_lost():
    first = (
        "from numba.core.codegen import JITCodeLibrary as Library; hook = Library._object_compiled_hook\n"
        "Library._object_compiled_hook = lambda *a: (os.kill(os.getpid(), 2), hook(*a))[1]"
    )
    out, _ = finish(start("anneal graph.txt", first=first, env={"NUMBA_CACHE_DIR": "cache"}), 130)
    assert out == ""


def test_two_runs_at_once_on_a_cold_cache_and_one_on_a_damaged_cache(yoin):
    expected, cold = yoin("forecast wave.csv").out, {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    both = [start("forecast wave.csv", env=cold) for _ in range(2)]
    assert [finish(process)[0] for process in both] == [expected] * 2
    for ending in ("nbi", "nbc"):
        path = sorted(Path("cache").rglob(f"*.{ending}"))[0 if ending == "nbi" else -1]
        path.write_bytes(path.read_bytes()[:40])
    for compiles in (True, False):
        out, err = finish(start("forecast wave.csv", env=cold))
        assert (out, "Compiling" in err) == (expected, compiles)


def test_a_cache_on_a_full_disk_costs_only_time():
    process = start("anneal graph.txt", limits=[(resource.RLIMIT_FSIZE, 10)], env={"NUMBA_CACHE_DIR": "cache"})
    assert "Best cut: 4 " in finish(process)[1]


@pytest.mark.parametrize("has_home", [True, False])
def test_an_install_with_no_room_for_a_cache(has_home):
    # A file in the way stops even root from making the folder.
    shutil.copytree(Path(package.__file__).parent, "site/yoin", ignore=shutil.ignore_patterns("__pycache__"))
    for module in Path("site").rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    home = str(Path("home" if has_home else "graph.txt").resolve())
    env = {"PYTHONPATH": "site", "NUMBA_CACHE_DIR": "", "HOME": home, "XDG_CACHE_HOME": f"{home}/.cache"}
    runs = [finish(start("anneal graph.txt", env=env))[1] for _ in range(2)]
    assert all("Best cut: 4 " in err for err in runs)
    assert ["Compiling" in err for err in runs] == [True, not has_home]


@pytest.mark.parametrize("command", ["forecast", "generate", "classify"])
def test_a_damaged_or_mistaken_model_file_is_named(yoin, command):
    yoin(f"{COMMANDS[command]} --save model")
    package.save(package.RLS(), "other")
    content = Path("model").read_bytes()
    middle = len(content) // 2
    Path("cut").write_bytes(content[:middle])
    Path("zeroed").write_bytes(content[:middle] + bytes(400) + content[middle + 400 :])
    line = {"forecast": "forecast wave.csv", "generate": "generate", "classify": "classify labels.csv"}[command]
    causes = {"cut": "is truncated", "zeroed": "is damaged", "graph.txt": "is not a yoin", "other": "does not hold"}
    for name, cause in causes.items():
        assert f"Error: {name} {cause}" in yoin(f"{line} --model {name}", 1).err

"""What Windows does differently, imitated."""

import errno
import os
import sys
from pathlib import Path

import pytest
import typer

import yoin as package
from yoin.cli import main

TABLE = "step~sales\n" + "".join(f"{n}~{'***' if n == 9 else 20 + n % 7}\n" for n in range(1, 30))


def test_an_options_value_is_never_a_pattern(yoin, monkeypatch):
    Path("sales.txt").write_text(TABLE)
    run, seen = typer.Typer.__call__, {}
    monkeypatch.setattr(
        typer.Typer, "__call__", lambda *given, **options: seen.update(options) or run(*given, **options)
    )
    monkeypatch.setattr(sys, "argv", "yoin forecast sales.txt --missing *** --separator ~ --save m".split())  # noqa: SIM905
    with pytest.raises(SystemExit, match="0"):
        main()
    assert seen["windows_expand_args"] is False
    assert package.load("m").missing == ["***"]


def test_patterns_and_the_home_folder_are_expanded_in_paths(yoin, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("a.txt").write_text("1 1 1 1 0 0 0 0\n")
    Path("[b].txt").write_text("1 0 1 0 1 0 1 0\n")
    named = yoin("recall [b].txt a.txt --cue [b].txt --cue a.txt")
    assert yoin("recall *.txt --cue ./*.txt").out == named.out
    yoin("recall ~/*.txt --cue ~/*.txt --out ~/out")
    assert Path("out").read_text() == named.out


def test_the_model_is_saved_though_the_reader_has_left_the_pipe(yoin, monkeypatch):
    Path("sales.txt").write_text(TABLE)

    def left(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with open("pipe", "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(pipe, "flush", lambda: left(None))
        patch.setattr(sys, "stdout", pipe)
        yoin("forecast sales.txt --separator ~ --save m")
    assert len(package.load("m").forecast())


def test_files_are_told_apart_on_a_drive_that_numbers_them_all_alike(yoin, monkeypatch):
    Path("sales.txt").write_text(TABLE)
    Path("next.csv").write_text("")
    stat = os.stat

    def without_number(path, **options):
        status = stat(path, **options)
        return os.stat_result((status[0], 0, *status[2:])) if str(path).endswith((".txt", ".csv")) else status

    monkeypatch.setattr(os, "stat", without_number)
    yoin("forecast sales.txt --separator ~ --out next.csv")
    assert "would overwrite the input" in yoin("forecast sales.txt --separator ~ --out ./sales.txt", 1).err

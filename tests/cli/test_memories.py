from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def test_the_experiment_takes_options_spelled_either_way(yoin):
    out = yoin("recall --num_neurons 60 --num-patterns 2 --noise_strength 0.1 --update_rule async").out.splitlines()
    assert [out[0], out[6], len(out)] == ["Pattern 0: Recall successful!", "Pattern 1: Recall successful!", 12]
    assert out[1].startswith("  Correct pattern: ")
    assert out[1][19:] == out[3][19:] != out[2][19:]
    assert out[4:6] == ["  Closest pattern: 0", "  Minimum distance: 0"]


@pytest.mark.parametrize(
    ("stored", "cue", "recalled"),
    [
        ("++++----\n+-+-+-+-\n", "+++?---+", "++++---+"),
        ("My patterns\r\n\r\n1;1;1;1;0;0\r\n1;0;1;0;1;0\r\n", "1;1;1;1;0;1", "1;1;1;1;0;0"),
    ],
)
def test_rows_of_text_come_back_as_they_were_spelled(yoin, stored, cue, recalled):
    Path("stored.txt").write_text(stored)
    Path("cue.txt").write_text(cue)
    assert yoin("recall stored.txt --cue cue.txt").out == recalled + "\n"


def test_images_are_restored_and_a_wrong_size_is_named(yoin):
    pictures = np.random.default_rng(0).random((3, 12, 16)) < 0.5
    Path("stored").mkdir()
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(f"stored/{number}.png")
    Image.fromarray(pictures[1] & (np.arange(16) > 3)).convert("RGB").save("torn.png")
    assert (
        "closest to stored/1.png, at distance 0" in yoin("recall stored --cue torn.png --out mended --plot p.png").err
    )
    np.testing.assert_array_equal(np.asarray(Image.open("mended/torn.png")) > 0, pictures[1])
    assert "would overwrite" in yoin("recall stored --out stored", 1).err
    Image.fromarray(pictures[1].T).save("turned.png")
    assert "turned.png has size 12 x 16" in yoin("recall stored --cue turned.png", 1).err


@pytest.mark.parametrize(
    "text",
    ["4 4 extra\n1 2 1\n2 3 1\n3 4 1.5\n4 1\n", "A square\r\n4;4;\r\n\r\n1;2;1\r\n2;3;1\r\n3;4;1,5\r\n4;1;1\r\n"],
)
def test_a_graph_is_cut(yoin, text):
    Path("square.txt").write_text(text)
    out, err = yoin("anneal square.txt")
    assert out == "node,side\n1,0\n2,1\n3,0\n4,1\n"
    assert "Best cut: 4.5 " in err


@pytest.mark.parametrize(
    ("text", "message"),
    [("4 2\n1 2 1\n", "declares 2 edges"), ("4 1\n0 2 1\n", "Row 2"), ("9000000000 1\n", "declares")],
)
def test_a_bad_graph_is_named(yoin, text, message):
    Path("bad.txt").write_text(text)
    assert message in yoin("anneal bad.txt", 1).err

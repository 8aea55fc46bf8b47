import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]


def run(name):
    return runpy.run_path(str(ROOT / "examples/python" / name), run_name="__main__")


@pytest.mark.parametrize(
    ("name", "output"),
    [("divide.py", "cannot divide 7 by zero"), ("matmul.py", "agrees"), ("prefix_sum.py", "agree")],
)
def test_examples_that_check_themselves(capsys, name, output):
    run(name)
    assert output in capsys.readouterr().out


def test_ray_marched_picture(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "out.png")])
    run("ray_march.py")
    pixels = np.asarray(Image.open(tmp_path / "out.png")).astype(int)
    assert pixels.shape == (240, 320, 4)
    assert pixels[0, 0].tolist() == [195, 217, 249, 255], "the sky"
    red, green, blue, _ = pixels[110, 160]
    assert red > 2 * green > 2 * blue > 0, "the ball"


def test_manual(load, monkeypatch, tmp_path, capsys):
    manual = (ROOT / "docs/python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(blocks) >= 4
    monkeypatch.chdir(tmp_path)
    load("\n".join(blocks))
    assert capsys.readouterr().out == "".join(re.findall(r"# prints: (.*\n)", manual))

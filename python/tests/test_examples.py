import os
import re
import runpy
import subprocess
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
    [
        ("divide.py", "cannot divide 7 by zero"),
        ("matmul.py", "agrees"),
        ("prefix_sum.py", "agree"),
        ("radix_sort.py", "agrees"),
    ],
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


def test_particles(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "out.png")])
    picture = run("particles.py")["picture"].numpy()
    assert "agree" in capsys.readouterr().out
    np.testing.assert_array_equal(np.asarray(Image.open(tmp_path / "out.png"))[..., :3], picture)
    assert picture[124:132, 124:132, 2].min() > 240, "the core"
    assert picture[:64, -32:].max() == 0, "the sky"


@pytest.mark.parametrize("lanes", [4, 16])
def test_the_radix_sort_on_subgroups_of_other_sizes(tmp_path, lanes):
    """Lavapipe has a lane for each 32 bits of the width of its vectors."""
    script = tmp_path / "sizes.py"
    script.write_text(f"""
import runpy, numpy as np, shaderdialect as sd
@sd.compute
def lanes(out: sd.Buffer[int]):
    out[0] = sd.subgroup_sum(1)
size = np.zeros(1, np.int32)
lanes.launch(1, size)
assert size == {lanes}, size
sort = runpy.run_path({str(ROOT / "examples/python/radix_sort.py")!r})["radix_sort"]
for count in 0, 1, 2048, 5001:
    numbers = sd.random_bits(1, np.arange(count) % 3000)
    keys = sd.to_device(numbers)
    sort(sd.Stream(), keys)
    assert (keys.numpy() == np.sort(numbers)).all()
""")
    environment = os.environ | {"LP_NATIVE_VECTOR_WIDTH": str(32 * lanes)}
    subprocess.run([sys.executable, script], env=environment, check=True, timeout=300)


def test_the_examples_and_their_twins_in_glsl_agree():
    command = [sys.executable, ROOT / "benchmarks/python_examples.py", "--count=3000", "--rounds=1"]
    assert "All results agree" in subprocess.check_output(command, text=True, timeout=300)


@pytest.mark.parametrize("page", ["python.md", "streams.md"])
def test_manual(page, load, monkeypatch, tmp_path, capsys):
    manual = (ROOT / "docs" / page).read_text()
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(blocks) >= 4
    monkeypatch.chdir(tmp_path)
    load("\n".join(blocks))
    assert capsys.readouterr().out == "".join(re.findall(r"# prints: (.*\n)", manual))

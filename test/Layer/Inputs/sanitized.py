"""Runs test-layer-host under shader-sanitize, with the validation layer below ours."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

inputs = Path(__file__).parent
build_dir, work = map(Path, sys.argv[1:])
shutil.rmtree(work, ignore_errors=True)
work.mkdir(parents=True)
os.chdir(work)
os.environ.update(XDG_CACHE_HOME=str(work / "xdg"), VK_LAYER_VALIDATE_SYNC="1", TMPDIR=str(work))

LAYER = "VK_LAYER_SHADERDIALECT_sanitizer"
HALF = "10 11 12 13 0 0 0 0\n"
"""What the shader `read` gives when its bad reads give zero."""
WHOLE = "10 11 12 13 10 11 12 13\n"
"""What the shader `clean` gives."""
ALL = "10 11 12 13 14 15 16 17\n"
"""What the shaders of tables.comp give."""


def compile_compute(name, *flags, source="compute.comp"):
    command = ["glslang", "--quiet", "-V", *flags, inputs / source, "-o", f"{name}.spv"]
    subprocess.run(command, check=True)


def compile_tables(*variants):
    for name in variants:
        flags = ["-g", "--target-env", "vulkan1.2", f"-D{name.upper()}"]
        compile_compute(name, *flags, source="tables.comp")


def compile_stages(*stages):
    for stage in stages:
        flags = ["--quiet", "-g", "--target-env", "vulkan1.2", "-S", stage, f"-D{stage}"]
        subprocess.run(
            ["glslang", *flags, inputs / "stages.glsl", "-o", f"{stage}.spv"], check=True
        )


compile_compute("read", "-g")
compile_compute("clean", "-g", "-DCLEAN")


def line_of(mark, source="compute.comp"):
    lines = (inputs / source).read_text().splitlines()
    return 1 + next(index for index, line in enumerate(lines) if line.endswith(f"// {mark}"))


def hash_of(name):
    value = 0xCBF29CE484222325
    for byte in Path(f"{name}.spv").read_bytes():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


def host(scenario):
    return ["test-layer-host", str(work), *scenario.split()]


def below(fault):
    """The environment for a driver with that fault."""
    library = build_dir / "test/Layer/libtest-layer-below.so"
    layer = {
        "name": "VK_LAYER_TEST_below",
        "type": "GLOBAL",
        "library_path": str(library),
        "api_version": "1.4.0",
        "implementation_version": "1",
        "description": "",
    }
    Path("below.json").write_text(json.dumps({"file_format_version": "1.2.0", "layer": layer}))
    return {
        "BELOW": fault,
        "VK_LAYER_PATH": f"{work / 'below.json'}:{os.environ['VK_LAYER_PATH']}",
        "VK_INSTANCE_LAYERS": f"{layer['name']}:{os.environ['VK_INSTANCE_LAYERS']}",
    }


def allowing(rule):
    """The environment in which the validation layer passes over that rule."""
    return {"VK_LAYER_MESSAGE_ID_FILTER": rule}


LATE_EVENT = allowing("VUID-vkSetEvent-event-09543")
"""Lets the host set an event for which work already waits, as Vulkan long did."""


@dataclass
class Run:
    status: int
    output: str
    errors: str
    report: dict

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def skipped(self):
        return self.report["shaders"]["skipped"]


def execute(command, status, environment=None):
    """Any run may leave its JSON in findings.json."""
    path = Path("findings.json")
    path.unlink(missing_ok=True)
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=200,
        env=os.environ | (environment or {}),
    )
    assert done.returncode == status, (command, done.returncode, done.stdout, done.stderr)
    report = json.loads(path.read_text()) if path.exists() else {}
    return Run(done.returncode, done.stdout, done.stderr, report)


def sanitize(scenario, *flags, status=2, environment=None, tool="shader-sanitize"):
    return execute([tool, "--json", "findings.json", *flags, *host(scenario)], status, environment)


def find_one(scenario, *flags, output=HALF, count=4, at="FETCH", environment=None, **members):
    """The scenario has one error, which is printed once, before its first wait returns."""
    run = sanitize(scenario, *flags, environment=environment)
    assert len(run.findings) == 1 and not run.skipped, (scenario, run)
    (finding,) = run.findings
    expected = {"kind": "bounds", "severity": "error", "count": count} | members
    assert {key: finding[key] for key in expected} == expected, (scenario, finding)
    assert finding["frames"][0]["line"] == line_of(at), (scenario, finding)
    assert run.errors.count("error: ") == 1, (scenario, run.errors)
    assert run.errors.index("error: ") < run.errors.index("waited"), (scenario, run.errors)
    assert run.output == output, (scenario, run.output)
    return run


def find_planted(scenario, kind, at, says, *flags, twin=ALL, output=HALF, count=4, **options):
    """The scenario runs a correct twin, and then a fault in tables.comp that is its one error."""
    run = sanitize(scenario, *flags, **options)
    assert len(run.findings) == 1 and not run.skipped, (scenario, run)
    (finding,) = run.findings
    assert (finding["kind"], finding["count"]) == (kind, count), (scenario, finding)
    assert finding["frames"][0]["line"] == line_of(at, "tables.comp"), (scenario, finding)
    assert says in finding["message"], (scenario, finding)
    assert run.errors.startswith("waited\nerror: "), (scenario, run.errors)
    assert run.output == twin + output, (scenario, run.output)
    return run

# scripts/setup, on a copy whose package managers are stand-ins that only note their arguments.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root/scripts

import shutil
import subprocess
import sys
from pathlib import Path

DEBIAN = 'ID=debian\nVERSION_ID="12"\n'
# Each makes the folder that follows `-p` or `venv`, with a pip in it.
INSTALLER = """echo "${0##*/} $*" >>"$LOG"
while (($#)); do
  [[ $1 == -p || $1 == venv ]] && mkdir -p "$2/bin" && cp "$0" "$2/bin/pip"
  shift
done"""
LACKS_NINJA = "[[ $3 != ninja-build ]] && echo installed"
BUILD_TOOLS = "ccache clang-22 clang++-22 cmake git ld.lld mlir-tblgen-22 ninja python3"


def set_up(name, release, installers, query=None):
    """Returns the exit status, the errors, and the commands that would have changed something."""
    root = Path(name).resolve()
    shutil.copytree(sys.argv[1], root / "scripts", dirs_exist_ok=True)
    (root / "bin").mkdir(exist_ok=True)
    for tool in ("bash", "cat", "cp", "dirname", "env", "mkdir", "rm"):
        if not (root / "bin" / tool).exists():
            (root / "bin" / tool).symlink_to(shutil.which(tool))
    scripts = dict.fromkeys(installers.split(), INSTALLER) | {"sudo": 'exec "$@"'}
    for tool, body in (scripts | ({"dpkg-query": query} if query else {})).items():
        (root / "bin" / tool).write_text(f"#!{root}/bin/bash\n{body}\n")
        (root / "bin" / tool).chmod(0o755)
    (root / "os-release").write_text(release)
    (root / "log").write_text("")
    environment = {"PATH": root / "bin", "LOG": root / "log", "OS_RELEASE": root / "os-release"}
    done = subprocess.run([root / "scripts/setup"], env=environment, capture_output=True, text=True)
    return done.returncode, done.stderr, (root / "log").read_text().splitlines()


for conda in ("micromamba", "mamba", "conda"):
    status, errors, log = set_up(conda, DEBIAN, f"apt-get python3 {conda}", LACKS_NINJA)
    assert status == 0, errors
    assert [line.split()[0] for line in log] == ["apt-get"] * 2 + [conda] * 2 + ["python3", "pip"]
    assert log[1].endswith("recommends ninja-build") and "-c conda-forge --file" in log[2], log
    assert set_up(conda, DEBIAN, "", "echo installed") == (0, "", [])

for name, release, installers, query, wanted in (
    ("no-conda", DEBIAN, "apt-get python3", LACKS_NINJA, "micromamba, mamba or conda"),
    ("ubuntu", "ID=ubuntu\n", "apt-get python3 conda", LACKS_NINJA, "  ninja-build\n"),
    ("fedora", "ID=fedora\n", "cmake python3", None, "  clang-22\n"),
):
    status, errors, log = set_up(name, release, installers, query)
    assert status == 1 and wanted in errors and "  cmake\n" not in errors, errors
    assert not log and not Path(name, ".deps").exists()

status, errors, log = set_up("prepared", "ID=fedora\n", BUILD_TOOLS + " mamba")
assert status == 0 and len(log) == 4, (errors, log)

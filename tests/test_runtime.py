import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import keepsight as ks
from keepsight.multi.step import step
from keepsight.runtime import saved

CALLEE = "from keepsight.runtime.jit import helper\n@helper\ndef number():\n    return {}\n"
CALLER = "{}\nfrom keepsight.runtime.jit import kernel\n@kernel\ndef run():\n    return {}()\n"
DOUBLE = "from keepsight.runtime.jit import kernel\n@kernel\ndef run(number):\n    return 2 * number\n"
LOAD = """
import pathlib, pickle, sys
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
rtsys.initialize(context := cpu_target.target_context)
files = list(pathlib.Path(sys.argv[1]).rglob("*-*-*.nbc"))
print(len([CompileResult._rebuild(context, *pickle.loads(each.read_bytes())) for each in files]))
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package to add kernels to."""
    return shutil.copytree(
        Path(ks.__file__).parent, tmp_path / "keepsight", ignore=shutil.ignore_patterns("__pycache__")
    )


def run(package, call="run()", **variables):
    variables = {**os.environ, "NUMBA_CACHE_DIR": "", **variables}
    command = [sys.executable, "-B", "-c", f"from keepsight.caller import run; print({call})"]
    done = subprocess.run(
        command, cwd=package.parent, env=variables, capture_output=True, text=True, check=True
    )
    return float(done.stdout), "Compiling" in done.stderr


@pytest.mark.parametrize(
    "caller",
    [
        CALLER.format("from keepsight.motion.callee import number", "number"),
        CALLER.format("from keepsight.motion import (\n    callee,\n)", "callee.number"),
    ],
)
def test_the_cache_notices_an_edit_to_a_callee_in_another_file(package, caller):
    (package / "caller.py").write_text(caller)
    (package / "motion/callee.py").write_text(CALLEE.format(1))
    assert [run(package), run(package)] == [(1, True), (1, False)]
    (package / "motion/callee.py").write_text(CALLEE.format(2))
    assert run(package) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="the home folder's cache is elsewhere")
def test_it_works_with_no_writable_cache_folder(package):
    (package / "caller.py").write_text(CALLER.format(CALLEE.format(7), "number"))
    # A file in a folder's place stops even root.
    blocked = package / "__pycache__"
    blocked.touch()
    assert [run(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) for _ in range(2)] == [(7, True)] * 2


def test_two_first_runs_at_once_keep_each_signatures_own_code(package):
    (package / "caller.py").write_text(DOUBLE)
    calls = [f"run({value})" for value in (2, 2.25)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda call: run(package, call), calls)) == [(4, True), (4.5, True)]
    assert run(package, " + ".join(calls)) == (8.5, False)
    for file in package.glob("__pycache__/*.nbc"):
        file.write_bytes(file.read_bytes()[:100])  # as a power cut may leave it
    assert run(package, calls[1]) == (4.5, True)


def test_stored_kernels_load_without_the_compiler():
    """It would define whatever symbols they lack, and so hide that."""
    ks.multi_tracker().update(None)
    folder = Path(step._cache.cache_path).parents[0 if os.environ.get("NUMBA_CACHE_DIR") else 1]
    done = subprocess.run([sys.executable, "-c", LOAD, folder], capture_output=True, text=True, check=True)
    assert int(done.stdout) > 0


def test_a_tracker_from_a_newer_release_is_refused(monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(saved, "FORMAT", saved.FORMAT + 1)
        stored = pickle.dumps(ks.multi_tracker())
    with pytest.raises(ks.InputError, match="newer Keepsight"):
        pickle.loads(stored)

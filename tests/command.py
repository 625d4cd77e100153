"""Running the command line."""

import csv
import io
import subprocess
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock

from keepsight import KeepsightWarning
from keepsight.cli.app import main

COMMAND = [sys.executable, "-m", "keepsight"]


def keepsight(*words, fails=False, apart=False):
    """In this process, which has its kernels and weights loaded; or, if `apart`, in a new one."""
    words = list(map(str, words))
    done = (
        subprocess.run([*COMMAND, *words], capture_output=True, text=True, check=False)
        if apart
        else _in_this_process(words)
    )
    assert "Traceback" not in done.stderr
    assert fails is None or bool(done.returncode) == fails, done.stderr
    return done


def _in_this_process(words):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), warnings.catch_warnings():
        warnings.simplefilter("default", KeepsightWarning)
        try:
            with mock.patch("sys.argv", ["keepsight", *words]):
                main()
        except SystemExit as end:
            code, message = (1, f"{end.code}\n") if isinstance(end.code, str) else (end.code or 0, "")
    return subprocess.CompletedProcess(words, code, out.getvalue(), err.getvalue() + message)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))

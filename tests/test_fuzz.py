"""A damaged file gives a result or a clear error. KEEPSIGHT_FUZZ sets the rounds for each file."""

import os
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest
from command import keepsight
from samples import SAMPLES, write_samples

import keepsight as ks
from keepsight.io.regions import read_regions

ROUNDS = int(os.environ.get("KEEPSIGHT_FUZZ", 10))
WORDS = rb"-?[\d.]+|[A-Za-z_]+|\[[^][]*\]|\"[^\"]*\""
ODD_WORDS = [
    *b"nan NaN inf -Infinity -1 0 0.5 1e12 1e308 1e999 1e-320 1000000000".split(),
    *b'null true [] {} [[1]] "" "x" " % ,'.split(),
    *(b"", b"9" * 30, b"9" * 400, "é٣".encode(), b"\xff", b"\n", b"[" * 2000),
]


def damaged(data, chance):
    words, lines = list(re.finditer(WORDS, data)), data.splitlines(keepends=True)
    place, line = chance.randrange(len(data) or 1), chance.randrange(len(lines) or 1)
    match chance.randrange(8):
        case 0:
            return data[:place]
        case 1:
            return data[:place] + chance.randbytes(2) + data[place + 2 :]
        case 2:
            return b"".join(lines[:line] + lines[line : line + 1] * chance.choice([0, 2]) + lines[line + 1 :])
    start, end = chance.choice(words).span() if words else (0, 0)
    return data[:start] + chance.choice(ODD_WORDS) + data[end:]


def read(name, command, fails):
    if command:
        return keepsight(*command.format(name, name).split(), fails=fails)
    with suppress(*[ks.InputError] * (fails is None)):
        return read_regions(Path(name))


@pytest.mark.parametrize(
    ("name", "command"),
    [(name, each) for name, (_, *commands) in SAMPLES.items() for each in commands or [""]],
)
def test_a_damaged_file_never_crashes(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_samples(tmp_path)
    assert read(name, command, fails=False)
    whole, chance = Path(name).read_bytes(), random.Random(name + command)
    for _ in range(ROUNDS):
        data = damaged(damaged(whole, chance) if chance.random() < 0.3 else whole, chance)
        Path(name).write_bytes(data)
        try:
            read(name, command, fails=None)
        except Exception as error:
            error.add_note(f"The file held {data[:2000]!r}")
            raise

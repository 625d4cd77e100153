"""Times and scores Keepsight and its peers in one run. Start it with benchmarks/run."""

import argparse
import importlib
import os
from pathlib import Path

PARTS = (
    "single",
    "pretrained",
    "learned",
    "sensors",
    "lidar",
    "multi",
    "identity",
    "commands",
    "evaluation",
    "jobs",
    "timing",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data")
    parser.add_argument("--only", choices=PARTS)
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads
    for part in [arguments.only] if arguments.only else PARTS:
        importlib.import_module(part).main(arguments.data)

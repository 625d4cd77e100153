"""Running a graph with ONNX Runtime, with its weights bound from safetensors."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import safetensors

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError


def session_options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry(
        "session.force_spinning_stop", "1"
    )  # idle threads would slow the next graph
    return options


def runner(graph: Path, weights: Path, threads: int, fixed: Mapping[str, int]) -> Callable[..., list[Array]]:
    options, names = (
        session_options(threads),
        json.loads(graph.with_suffix(".json").read_text(encoding="utf-8")),
    )
    for dimension, size in fixed.items():
        options.add_free_dimension_override_by_name(dimension, size)
    try:
        with safetensors.safe_open(weights, "numpy") as file:
            arrays = [np.asarray(file.get_tensor(name), np.float32) for name in names]
        options.add_external_initializers(
            names, [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in arrays]
        )
        session = onnxruntime.InferenceSession(graph.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(f"{weights}: these are not the weights of {graph.stem}: {error}") from None
    return lambda **inputs: session.run(None, inputs)

"""Running a graph with ONNX Runtime, with its weights bound from safetensors."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.io.staging import drafting

# Once imported, ONNX Runtime would keep an identifier in the home folder and report its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime


def open_model(model: str | bytes, options: Any) -> Any:
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def session_options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry(
        "session.force_spinning_stop", "1"
    )  # idle threads would slow the next graph
    return options


def runner(
    graph: Path, weights: Sequence[Path], threads: int, fixed: Mapping[str, int]
) -> Callable[..., list[Array]]:
    options = session_options(threads)
    for dimension, size in fixed.items():
        options.add_free_dimension_override_by_name(dimension, size)
    session = _session(graph, weights, options)
    return lambda **inputs: session.run(None, inputs)


def write_with_weights(graph: Path, weights: Sequence[Path], target: Path) -> None:
    options = session_options(1)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC  # for any machine
    with drafting(target) as staged:
        options.optimized_model_filepath = str(staged.draft)
        _session(graph, weights, options)


def _session(graph: Path, weights: Sequence[Path], options: Any) -> Any:
    names = json.loads(graph.with_suffix(".json").read_text(encoding="utf-8"))
    found: dict[str, Array] = {}
    try:
        for path in weights:
            with safetensors.safe_open(path, "numpy") as file:
                found |= {name: file.get_tensor(name) for name in set(names) & set(file.keys())}
        arrays = [np.asarray(found[name], np.float32) for name in names]
        options.add_external_initializers(
            names, [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in arrays]
        )
        return open_model(graph.read_bytes(), options)
    except Exception as error:  # ONNX Runtime's errors share no base class
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{weights[-1]}: these are not the weights of {graph.stem}: {cause}") from None

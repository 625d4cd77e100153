"""The graphs that come with the package, and a handle that runs one on a checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from keepsight.core.arrays import Array
from keepsight.networks.weights import find_weights

FOLDER = Path(__file__).parent / "graphs"
SAM2 = "facebook/sam2.1-hiera-{}"
MOBILENET = "timm/mobilenetv3_small_100.lamb_in1k"
RESNET = "timm/resnet18.tv_in1k"

Runner = Callable[..., list[Array]]


class Graph(NamedTuple):
    module: str  # in `networks.modules`
    example_weights: str
    is_quantised: bool = False
    has_few_shapes: bool = True


GRAPHS = {
    **{
        f"sam2-encode-{size}": Graph("hiera:Encode", SAM2.format(size), True)
        for size in ("tiny", "small", "base-plus", "large")
    },
    "sam2-recall": Graph("sam2:Recall", SAM2.format("tiny"), True),
    "sam2-decode": Graph("sam2:Decode", SAM2.format("tiny")),
    "sam2-memorise": Graph("sam2:Memorise", SAM2.format("tiny"), True),
    "mobilenet": Graph("mobilenet:Features", MOBILENET, has_few_shapes=False),
    "resnet": Graph("resnet:Features", RESNET),
}


@dataclass(frozen=True)
class Network:
    """It pickles as these names, and loads on first use. Equal handles share one copy of the weights."""

    graph: str
    weights: str  # a model on the hub, or a folder
    device: str = "cpu"
    threads: int = 1
    fixed: tuple[
        tuple[str, int], ...
    ] = ()  # sizes of inputs, as "name:axis", that let the graph be simplified

    def __call__(self, **inputs: Array) -> list[Array]:
        return _load(self)(**inputs)


@cache
def _load(network: Network) -> Runner:
    path = find_weights(network.weights)
    if network.device == "cpu":
        from keepsight.networks.on_onnx import runner

        return runner(FOLDER / f"{network.graph}.onnx", path, network.threads, dict(network.fixed))
    from keepsight.networks.on_torch import torch_runner

    return torch_runner(GRAPHS[network.graph], path, network.device)

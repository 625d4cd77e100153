"""Correlation filters on a pretrained network's features. The weights are fetched on first use."""

from typing import Annotated, Any

from keepsight.catalog.correlation import (
    DSST_SCALE,
    ENGINE_DEPARTURES,
    FAST_RATE,
    SENSORS,
    LearningRate,
    Refind,
    fast_engine,
)
from keepsight.catalog.recipe import recipe
from keepsight.catalog.regularised import ECO_DEPARTURES, ECO_PAPER, eco_filter
from keepsight.core.about import About
from keepsight.features.deep import NetworkFeatures
from keepsight.features.extractors import Hog, Joined
from keepsight.networks.graph import MOBILENET, RESNET, Network
from keepsight.single.adviser import Adviser
from keepsight.single.correlation import CorrelationEngine
from keepsight.single.filters import LayeredFilter
from keepsight.single.pursuit import Pursuit
from keepsight.single.regularised import Penalty, RegularisedFilter
from keepsight.single.samples import FadingSamples
from keepsight.single.tracker import SingleTracker
from keepsight.single.window import SearchArea

Weights = Annotated[
    str, About("a folder with model.safetensors, or a model on the hub, if not the publisher's")
]
Device = Annotated[str, About("cpu, or a PyTorch device such as cuda, which needs the [torch] extra")]
Threads = Annotated[int, About("that the network runs on", 1, 256)]

MOBILENET_WEIGHTS = f"{MOBILENET} (Apache-2.0, 10 MB)"
RESNET_WEIGHTS = f"{RESNET} (BSD-3-Clause, 47 MB)"


def balanced_engine(
    learning_rate: float = FAST_RATE, weights: str = "", device: str = "cpu"
) -> CorrelationEngine:
    network = Network("mobilenet", weights or MOBILENET, device)
    adviser = Adviser(
        cells=12,
        peak_width=0.2,
        features=NetworkFeatures(network, {8: 0.4, 16: 0.6}, cell=12, components={8: 8, 16: 24}),
        filter=RegularisedFilter(
            FadingSamples(learning_rate, first_weight=10),
            Penalty(floor=0.036, at_edge=2.5, cap=8),
            steps=3,
            every=3,
        ),
    )
    return fast_engine(learning_rate, adviser)


@recipe(paper=None, sensors=SENSORS, weights=MOBILENET_WEIGHTS, engine=SingleTracker)
def balanced(
    *,
    learning_rate: LearningRate = FAST_RATE,
    refind: Refind = True,
    weights: Weights = "",
    device: Device = "cpu",
    **settings: Any,
) -> SingleTracker:
    """`fast`, with a second filter on a small network's features, which also correct the box's size."""
    return SingleTracker(Pursuit(balanced_engine(learning_rate, weights, device), refind), **settings)


@recipe(
    paper="Ma et al., Hierarchical Convolutional Features for Visual Tracking, ICCV 2015",
    departures=(
        "The network is ResNet-18, not VGG-19, at the same three strides.",
        "DSST's scale filter follows the size, which the paper keeps fixed.",
        "The layers' responses are summed by weight, which the paper's coarse-to-fine search amounts to.",
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    weights=RESNET_WEIGHTS,
    engine=SingleTracker,
)
def hcf(
    *,
    learning_rate: LearningRate = 0.01,
    refind: Refind = True,
    weights: Weights = "",
    device: Device = "cpu",
    threads: Threads = 2,
    **settings: Any,
) -> SingleTracker:
    """A filter on each of three depths of a network."""
    network = Network("resnet", weights or RESNET, device, threads)
    engine = CorrelationEngine(
        area=SearchArea(by_side=1.4, by_mean=1.4, cells=(24, 24), peak_width=0.1),
        features=NetworkFeatures(network, {4: 1, 8: 1, 16: 1}, cell=8),
        filter=LayeredFilter([(64, 0.02), (128, 0.5), (256, 1.0)], learning_rate, ridge=1e-4),
        sizes=[DSST_SCALE],
    )
    return SingleTracker(Pursuit(engine, refind), **settings)


@recipe(
    paper=ECO_PAPER,
    departures=(
        "The network is ResNet-18, not VGG-M, at about the same two strides.",
        "The size comes from a scale filter, as in `eco-hc`, not from five scales of the window.",
        *ECO_DEPARTURES,
    ),
    sensors=SENSORS,
    weights=RESNET_WEIGHTS,
    engine=SingleTracker,
)
def eco(
    *,
    learning_rate: LearningRate = 0.009,
    refind: Refind = True,
    weights: Weights = "",
    device: Device = "cpu",
    threads: Threads = 2,
    **settings: Any,
) -> SingleTracker:
    """ECO on gradients and on a shallow and a deep layer of a network."""
    network = Network("resnet", weights or RESNET, device, threads)
    engine = CorrelationEngine(
        area=SearchArea(by_side=0, by_mean=4.5, cells=(50, 50), peak_width=1 / 12),
        features=Joined(Joined(Hog(), energies=[0.3]), NetworkFeatures(network, {4: 0.3, 16: 0.4})),
        filter=eco_filter(
            learning_rate,
            components=50,
            penalty=Penalty(floor=0.1, at_edge=5),
            groups=[(31, 10), (64, 16), (256, 32)],
        ),
        sizes=[DSST_SCALE],
    )
    return SingleTracker(Pursuit(engine, refind), **settings)

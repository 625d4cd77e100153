"""Correlation filters on a pretrained network's features. The weights are fetched on first use."""

from typing import Any

from keepsight.catalog.correlation import DSST_SCALE, ENGINE_DEPARTURES, SENSORS, LearningRate, Refind
from keepsight.catalog.pretrained import Device, Threads, Weights
from keepsight.catalog.recipe import recipe
from keepsight.catalog.regularised import ECO_DEPARTURES, ECO_PAPER, eco_filter
from keepsight.features.deep import NetworkFeatures
from keepsight.features.extractors import Hog, Joined
from keepsight.networks.graph import RESNET, Network
from keepsight.single.correlation import CorrelationEngine
from keepsight.single.filters import LayeredFilter
from keepsight.single.pursuit import Pursuit
from keepsight.single.tracker import SingleTracker
from keepsight.single.window import SearchArea

RESNET_WEIGHTS = f"{RESNET} (BSD-3-Clause, 47 MB)"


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
        filter=eco_filter(learning_rate, components=50, groups=[(31, 10), (64, 16), (256, 32)]),
        sizes=[DSST_SCALE],
    )
    return SingleTracker(Pursuit(engine, refind), **settings)

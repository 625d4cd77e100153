"""Published correlation filters that are held to the target, and so can search a wide window."""

from typing import Annotated, Any

from keepsight.catalog.correlation import DSST_SCALE, ENGINE_DEPARTURES, SENSORS, LearningRate, Refind
from keepsight.catalog.recipe import recipe
from keepsight.core.about import About
from keepsight.features.extractors import BasicColours, Grey, Hog, Joined
from keepsight.features.foreground import WithMask
from keepsight.single.constrained import BackgroundAwareFilter, ReliableFilter, SteadyFilter
from keepsight.single.correlation import CorrelationEngine
from keepsight.single.factorised import FactorisedFilter
from keepsight.single.pursuit import Pursuit
from keepsight.single.regularised import Penalty, RegularisedFilter
from keepsight.single.samples import FadingSamples, SampleMixture
from keepsight.single.tracker import SingleTracker
from keepsight.single.window import SearchArea

COLOUR_NAMES = "Twelve soft basic colours stand in for the learned table of colour names."
ZOOMS_AFTER = "The scales are tried once the target is placed, and the best of those samples is learned."
ECO_PAPER = "Danelljan et al., ECO: Efficient Convolution Operators for Tracking, CVPR 2017"
ECO_DEPARTURES = (
    "All features are interpolated to one grid of cells, which takes the place of the continuous domain.",
    "The projection and the first filter are fitted in turn, not together by Gauss-Newton.",
    "Conjugate gradient starts afresh at each update, with no momentum.",
    *ENGINE_DEPARTURES,
)


def zooms(step: float, count: int) -> list[float]:
    """The nearest to 1 come first, so that a tie keeps the size."""
    return [step**power for power in sorted(range(-(count // 2), count // 2 + 1), key=abs)]


@recipe(
    paper="Danelljan et al., Learning Spatially Regularized Correlation Filters for Visual Tracking, "
    "ICCV 2015",
    departures=(
        "The normal equations are solved by conjugate gradient with the whole penalty, not by Gauss-Seidel.",
        ZOOMS_AFTER,
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    engine=SingleTracker,
)
def srdcf(*, learning_rate: LearningRate = 0.025, refind: Refind = True, **settings: Any) -> SingleTracker:
    """A filter on gradients, with a penalty that grows away from the target."""
    engine = CorrelationEngine(
        area=SearchArea(by_side=0, by_mean=4, cells=(36, 50), peak_width=1 / 16),
        features=Hog(),
        filter=RegularisedFilter(FadingSamples(learning_rate), Penalty(floor=0.1, at_edge=3), steps=4),
        zooms=zooms(1.01, 7),
    )
    return SingleTracker(Pursuit(engine, refind), **settings)


@recipe(
    paper="Galoogahi et al., Learning Background-Aware Correlation Filters for Visual Tracking, ICCV 2017",
    departures=(ZOOMS_AFTER, *ENGINE_DEPARTURES),
    sensors=SENSORS,
    engine=SingleTracker,
)
def bacf(*, learning_rate: LearningRate = 0.0125, refind: Refind = True, **settings: Any) -> SingleTracker:
    """A filter of the target's size, trained against the real background around it."""
    engine = CorrelationEngine(
        area=SearchArea(by_side=0, by_mean=5, cells=(50, 50), peak_width=1 / 16),
        features=Hog(),
        filter=BackgroundAwareFilter(learning_rate, ridge=1e-3, penalties=(1, 10)),
        zooms=zooms(1.01, 5),
    )
    return SingleTracker(Pursuit(engine, refind), **settings)


@recipe(
    paper="Li et al., Learning Spatial-Temporal Regularized Correlation Filters for Visual Tracking, "
    "CVPR 2018",
    departures=(
        "The spatial penalty is a step at the target's box, not a bowl, which misses changes of size.",
        COLOUR_NAMES,
        ZOOMS_AFTER,
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    engine=SingleTracker,
)
def strcf(
    *,
    inertia: Annotated[float, About("the cost of changing the filter from one frame to the next", 0)] = 16.0,
    refind: Refind = True,
    **settings: Any,
) -> SingleTracker:
    """A filter that keeps no samples, and stays close to the last frame's filter instead."""
    engine = CorrelationEngine(
        area=SearchArea(by_side=0, by_mean=5, cells=(36, 50), peak_width=1 / 16),
        features=Joined(Hog(), BasicColours(), Grey(), energies=(5, 1, 0.1)),
        filter=SteadyFilter(inertia, ridge=1e-3, penalties=(1, 10)),
        zooms=zooms(1.01, 5),
    )
    return SingleTracker(Pursuit(engine, refind), **settings)


@recipe(
    paper="Lukežič et al., Discriminative Correlation Filter with Channel and Spatial Reliability, CVPR 2017",
    departures=(
        COLOUR_NAMES,
        "The mask comes from RGB histograms, smoothed by a blur, not from HSV ones and a Markov field.",
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    engine=SingleTracker,
)
def csrdcf(*, learning_rate: LearningRate = 0.02, refind: Refind = True, **settings: Any) -> SingleTracker:
    """The method of OpenCV's CSRT: a filter inside a colour mask, with a weight for each channel."""
    features = WithMask(Joined(Hog(18), BasicColours(), Grey()), rate=0.04)
    engine = CorrelationEngine(
        area=SearchArea(by_side=1, by_mean=2, cells=(36, 36), peak_width=1 / 12),
        features=features,
        filter=ReliableFilter(features, learning_rate, ridge=0.01, penalties=(5, 15, 20, 20)),
        sizes=[DSST_SCALE],
    )
    return SingleTracker(Pursuit(engine, refind), **settings)


def eco_filter(
    rate: float, components: int, penalty: Penalty, groups: list[tuple[int, int]]
) -> FactorisedFilter:
    return FactorisedFilter(
        RegularisedFilter(SampleMixture(rate, components), penalty, steps=5, every=6), groups
    )


@recipe(paper=ECO_PAPER, departures=(COLOUR_NAMES, *ECO_DEPARTURES), sensors=SENSORS, engine=SingleTracker)
def eco_hc(*, learning_rate: LearningRate = 0.009, refind: Refind = True, **settings: Any) -> SingleTracker:
    """ECO on gradients and colours: a few learned mixes of them, and a compact memory of past looks."""
    engine = CorrelationEngine(
        area=SearchArea(by_side=0, by_mean=4, cells=(36, 50), peak_width=1 / 16),
        features=Joined(Hog(), BasicColours(), energies=(0.75, 0.25)),
        filter=eco_filter(
            learning_rate, components=30, penalty=Penalty(floor=0.03, at_edge=2.5), groups=[(31, 10), (12, 3)]
        ),
        sizes=[DSST_SCALE],
    )
    return SingleTracker(Pursuit(engine, refind), **settings)

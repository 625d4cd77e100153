"""Single-object trackers built on correlation filters. None needs weights."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from keepsight.catalog.recipe import recipe
from keepsight.core.about import About
from keepsight.features.compact import CompactFeatures
from keepsight.features.extractors import Grey, Hog, Joined, LogGrey
from keepsight.features.foreground import WithColourEvidence
from keepsight.single.correlation import CorrelationEngine
from keepsight.single.filters import KernelFilter, RidgeFilter
from keepsight.single.pursuit import Pursuit
from keepsight.single.regularised import Penalty, RegularisedFilter
from keepsight.single.samples import FadingSamples
from keepsight.single.size import ASPECT, SCALE, SizeSearch
from keepsight.single.tracker import SingleTracker
from keepsight.single.window import SearchArea

if TYPE_CHECKING:
    from keepsight.single.adviser import Adviser

LearningRate = Annotated[float, About("the share of the model that each frame replaces", 0, 1)]
Refind = Annotated[bool, About("search the whole frame for a lost target")]

FAST_RATE = 0.01
SENSORS = ("rgb", "thermal", "depth")
ENGINE_DEPARTURES = (
    "The window is resampled to a bounded number of cells, and centred by the target's velocity.",
    "The peak is located to a fraction of a cell.",
    "The filter learns from the search sample, shifted in the Fourier domain, not from a new one.",
    "Loss is judged by the peak's height and a thumbnail. A lost target is not learned, and is searched for.",
)
DSST_SCALE = SizeSearch(SCALE, step=1.02, count=33, peak_width=1.5, cells=32)


def fast_engine(learning_rate: float = FAST_RATE, adviser: "Adviser | None" = None) -> CorrelationEngine:
    return CorrelationEngine(
        area=SearchArea(by_side=0.5, by_mean=3.5, cells=(36, 36), peak_width=1 / 14),
        features=CompactFeatures(rate=0.02),
        filter=RegularisedFilter(
            FadingSamples(learning_rate, first_weight=10, first_share=0.05),
            Penalty(floor=0.036, at_edge=5.4, cap=8),
            steps=3,
            every=3,
        ),
        sizes=[
            SizeSearch(
                axis, step=1.1, count=9, peak_width=1, cells=64, rate=0.04, margin=1.1, first_share=0.1
            )
            for axis in (SCALE, ASPECT)
        ],
        adviser=adviser,
    )


@recipe(paper=None, sensors=SENSORS, engine=SingleTracker)
def fast(*, learning_rate: LearningRate = FAST_RATE, refind: Refind = True, **settings: Any) -> SingleTracker:
    """A wide, regularised filter on gradients and colour, which follows size and aspect."""
    return SingleTracker(Pursuit(fast_engine(learning_rate), refind), **settings)


@recipe(
    paper="Bolme et al., Visual Object Tracking using Adaptive Correlation Filters, CVPR 2010",
    departures=(
        "The first filter comes from the first patch alone, with no random warps.",
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    engine=SingleTracker,
)
def mosse(*, learning_rate: LearningRate = 0.125, refind: Refind = True, **settings: Any) -> SingleTracker:
    """A filter on brightness alone: the quickest, and the easiest to shake off. The size is fixed."""
    engine = CorrelationEngine(
        area=SearchArea(by_side=2, by_mean=0, cells=(32, 64), peak_width=1 / 16),
        features=LogGrey(),
        filter=RidgeFilter(learning_rate, ridge=1e-2),
    )
    return SingleTracker(Pursuit(engine, refind), **settings)


@recipe(
    paper="Henriques et al., High-Speed Tracking with Kernelized Correlation Filters, TPAMI 2015",
    departures=ENGINE_DEPARTURES,
    sensors=SENSORS,
    engine=SingleTracker,
)
def kcf(*, learning_rate: LearningRate = 0.02, refind: Refind = True, **settings: Any) -> SingleTracker:
    """A Gaussian kernel on gradients. The size is fixed."""
    engine = CorrelationEngine(
        area=SearchArea(by_side=2.5, by_mean=0, cells=(12, 24), peak_width=0.1),
        features=Hog(),
        filter=KernelFilter(learning_rate, ridge=1e-4, bandwidth=0.5),
    )
    return SingleTracker(Pursuit(engine, refind), **settings)


@recipe(
    paper="Danelljan et al., Accurate Scale Estimation for Robust Visual Tracking, BMVC 2014",
    departures=(
        "The translation filter's cells are 4 pixels of an enlarged patch, not 1 pixel of the image.",
        "The scale filter too is interpolated, and learns from its shifted search sample.",
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    engine=SingleTracker,
)
def dsst(*, learning_rate: LearningRate = 0.025, refind: Refind = True, **settings: Any) -> SingleTracker:
    """One filter for the position and another for the scale."""
    engine = CorrelationEngine(
        area=SearchArea(by_side=2, by_mean=0, cells=(32, 32), peak_width=1 / 16),
        features=Joined(Hog(27), Grey()),
        filter=RidgeFilter(learning_rate, ridge=1e-2),
        sizes=[replace(DSST_SCALE, rate=learning_rate)],
    )
    return SingleTracker(Pursuit(engine, refind), **settings)


@recipe(
    paper="Bertinetto et al., Staple: Complementary Learners for Real-Time Tracking, CVPR 2016",
    departures=(
        "The histograms have 16 levels of each colour, not 32.",
        "The colour score is tapered at the window's rim, and the sum slightly favours the middle.",
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    engine=SingleTracker,
)
def staple(*, learning_rate: LearningRate = 0.01, refind: Refind = True, **settings: Any) -> SingleTracker:
    """`dsst`, with a score from colour histograms that holds when the target bends."""
    engine = CorrelationEngine(
        area=SearchArea(by_side=1, by_mean=1, cells=(36, 36), peak_width=1 / 16),
        features=WithColourEvidence(Joined(Hog(27), Grey()), rate=0.04),
        filter=RidgeFilter(learning_rate, ridge=1e-3),
        sizes=[DSST_SCALE],
    )
    return SingleTracker(Pursuit(engine, refind), **settings)

"""`adaptive`, with a trained network in the place of its likelihood."""

from typing import Any

from keepsight.catalog.adaptive import adapting
from keepsight.catalog.learned import Trained
from keepsight.catalog.many import WEAK, Confident, KeepFor
from keepsight.catalog.recipe import recipe
from keepsight.multi.recollection import REACH, Recollection
from keepsight.multi.stages import Evidence, Overlap, Stage
from keepsight.multi.state import ANY
from keepsight.multi.tracker import OnlineTracker
from keepsight.networks.parts import parts_of

WEIGHTS = "our own (docs/learned.md has their data and its terms)"
LEAST_ODDS = -2.0  # logarithm. A new identity costs more than a doubtful match


def with_network(
    name: str, weights: str, confident: float, keep_for: float, **settings: Any
) -> OnlineTracker:
    network = Recollection(parts_of(name, weights or name)[name])
    stages = [
        Stage(ANY, scores=(confident, 1), cost=Overlap(), limit=0.02),  # finer than the networks can judge
        Stage(ANY, scores=(WEAK, 1), cost=[Evidence(), network], limit=-LEAST_ODDS, reach=REACH),
    ]
    return adapting(stages, confident, keep_for, plugins=[network], **settings)


@recipe(paper=None, weights=WEIGHTS, engine=OnlineTracker)
def recurrent(
    *, confident: Confident = 0.73, keep_for: KeepFor = 2.0, weights: Trained = "", **settings: Any
) -> OnlineTracker:
    """A recurrent network forecasts each track's box."""
    return with_network("recurrent", weights, confident, keep_for, **settings)


@recipe(paper=None, weights=WEIGHTS, engine=OnlineTracker)
def attention(
    *, confident: Confident = 0.73, keep_for: KeepFor = 2.0, weights: Trained = "", **settings: Any
) -> OnlineTracker:
    """Each detection attends over the latest frames of the tracks near it."""
    return with_network("attention", weights, confident, keep_for, **settings)

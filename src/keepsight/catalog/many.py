"""What the multi-object recipes share: settings, a last stage, and the engine's departures from any paper."""

from collections.abc import Callable
from typing import Annotated, Any

from keepsight.catalog.recipe import Recipe, recipe
from keepsight.core.about import About
from keepsight.multi.stages import Jump, Stage
from keepsight.multi.state import NEWBORN
from keepsight.multi.tracker import OnlineTracker

Confident = Annotated[float, About("the score from which a detection is trusted", 0, 1)]
MinOverlap = Annotated[float, About("the least intersection over union of a match", 0, 1)]
KeepFor = Annotated[float, About("seconds for which an unseen object keeps its identity", 0)]

WEAK = 0.1  # the score under which a detection is noise
ENGINE_DEPARTURES = (
    "Time steps are real: the filter's noise per frame is taken as noise per 1/30 s, for steps up to 1/15 s.",
    "A last stage lets a track with one sighting jump to a detection of its size within 4 box sizes, "
    "so that small, fast objects get an identity.",
    "Classes are voted. A detection of another class must overlap by 0.6 a track seen in the previous frame.",
    "A size stops changing while its track is unseen, or when it would halve in one step.",
    "Given embeddings, a gallery gives a returning object its identity back; remember_for=0 turns it off.",
)
SORT_DEPARTURES = (
    "Pairs under the least overlap are removed before the assignment, not after it.",
    "A confirmed track is reported as soon as it is seen again, with no new probation.",
)
OCSORT_DEPARTURES = (
    "The heading spans the last three sightings, not three frames.",
    "An unconfirmed track ends at its first miss.",
    *SORT_DEPARTURES,
)


def from_paper(paper: str, *departures: str) -> Callable[[Callable[..., Any]], Recipe]:
    return recipe(paper=paper, departures=departures + ENGINE_DEPARTURES, engine=OnlineTracker)


def jump(confident: float) -> Stage:
    return Stage(NEWBORN, scores=(confident, 1), cost=Jump())


def a_little_above(confident: float) -> float:
    return min(round(confident + 0.1, 9), 1)

"""Detections' scores, put on the scale from 0 to 1 that recipes are written for."""

from keepsight.core.arrays import Array, Record
from keepsight.core.detections import SCORE
from keepsight.runtime.jit import helper

USUAL_TOP = 0.95  # what a detector's usual best score in a frame is scaled to
LEAST_TOP = 0.5  # under this, the detections are more likely noise than a timid detector's best
NEWNESS = 0.02


@helper
def scale_scores(engine: Record, detections: Array, facts: Array) -> None:
    best = 0.0
    for row in range(len(detections)):
        facts[row].score = detections[row, SCORE]
        if engine.clip_scores:
            facts[row].score = min(max((facts[row].score - engine.score_low) / engine.score_span, 0.0), 1.0)
        best = max(best, facts[row].score)
    engine.detections_seen += len(detections)
    engine.best_score = max(engine.best_score, best)
    if engine.life.relative_scores and best:
        if not engine.last_id:
            engine.top_score = engine.best_score
        elif engine.count:  # in an empty scene, the best detection says nothing of real objects' scores
            engine.top_score += NEWNESS * (best - engine.top_score)
        engine.score_gain = USUAL_TOP / max(engine.top_score, LEAST_TOP)
        for row in range(len(detections)):
            facts[row].score = min(facts[row].score * engine.score_gain, 1.0)

"""Scores of one target, from its overlap and its centre's error in each frame."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.metrics.tally import Scores, Tally, percent

OVERLAPS = np.linspace(0, 1, 21)
PIXELS = np.arange(51)
RELATIVE = np.arange(51) / 100  # of the true box's size
METRES = np.linspace(0, 2, 21)
PRECISION_AT, RELATIVE_AT = 20, 20
LONG_TERM_LEVELS = 100
RIGHT_ABOVE = 0.5


def tally(overlaps: Array, errors: Array, relative_errors: Array) -> Tally:
    """Success and precision curves (Wu et al., 2013; Müller et al., 2018). Each sequence weighs the same."""
    measured, count = errors[np.isfinite(errors)], max(len(overlaps), 1)
    return {
        "sequences": 1,
        "success": (overlaps[:, None] > OVERLAPS).sum(axis=0) / count,
        "precision": (errors[:, None] <= PIXELS).sum(axis=0) / count,
        "relative_precision": (relative_errors[:, None] <= RELATIVE).sum(axis=0) / count,
        "error": measured.sum() / max(len(measured), 1),
    }


def scores(tally: Tally) -> Scores:
    count = tally["sequences"]
    return {
        "AUC": percent(tally["success"], count),
        "Precision": percent(tally["precision"][PRECISION_AT], count),
        "NormPrecision": percent(tally["relative_precision"][RELATIVE_AT], count),
        "CentreError": float(tally["error"] / count),
    }


def mean_height(curve: Array) -> float:
    """The area under a curve of evenly spaced points, over its width."""
    return float(np.trapezoid(curve) / (len(curve) - 1))


def area_scores(tally: Tally) -> Scores:
    """TrackingNet's, which are the areas under all three curves."""
    curves = {"AUC": "success", "Precision": "precision", "NormPrecision": "relative_precision"}
    return {name: percent(mean_height(tally[curve]), tally["sequences"]) for name, curve in curves.items()}


def pooled_tally(overlaps: Array) -> Tally:
    """GOT-10k's (Huang et al., 2019), in which each frame weighs the same."""
    return {
        "frames": len(overlaps),
        "overlap": overlaps.sum(),
        "above": (overlaps[:, None] > [0.5, 0.75]).sum(axis=0),
    }


def pooled_scores(tally: Tally) -> Scores:
    half, most = (percent(count, tally["frames"]) for count in tally["above"])
    return {"AO": percent(tally["overlap"], tally["frames"]), "SR50": half, "SR75": most}


def long_term_tally(overlaps: Array, confidences: Array, visible: Array) -> Tally:
    """`confidences` are NaN where the tracker reports no target."""
    reported = ~np.isnan(confidences)
    right = np.count_nonzero(reported & (overlaps > RIGHT_ABOVE))
    return {
        "reports": [(overlaps[reported], confidences[reported], max(np.count_nonzero(visible), 1))],
        "f50": 2 * right / max(int(reported.sum() + visible.sum()), 1),
    }


def long_term_scores(tally: Tally) -> Scores:
    """Tracking precision, recall and F at the best confidence threshold (Lukežič et al., 2018)."""
    falling = np.sort(np.concatenate([confidences for _, confidences, _ in tally["reports"]]))[::-1]
    if len(falling) > LONG_TERM_LEVELS - 2:  # the VOT toolkit's choice of thresholds
        step = len(falling) // (LONG_TERM_LEVELS - 2)
        falling = falling[np.linspace(step, len(falling) - step, LONG_TERM_LEVELS - 2).round().astype(int)]
    thresholds, curves = np.append(falling, -np.inf), []
    for overlaps, confidences, visible in tally["reports"]:
        passed = confidences >= thresholds[:, None]
        count, overlap = passed.sum(axis=1), passed @ overlaps
        curves.append([np.where(count > 0, overlap / np.maximum(count, 1), 1), overlap / visible])
    precision, recall = np.mean(curves, axis=0)
    f = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    best = f.argmax()
    return {
        "F": percent(f[best], 1),
        "Pr": percent(precision[best], 1),
        "Re": percent(recall[best], 1),
        "F50": percent(tally["f50"], len(curves)),
    }


def tally_3d(overlaps: Array, metres: Array) -> Tally:
    """Areas under the success and precision curves (Giancola et al., 2019). Each frame weighs the same."""
    success = mean_height((overlaps.round(9)[:, None] >= OVERLAPS).sum(axis=0))
    precision = mean_height((metres[:, None] <= METRES).sum(axis=0))
    return {"frames": len(overlaps), "success_area": success, "precision_area": precision}


def scores_3d(tally: Tally) -> Scores:
    return {
        "Success": percent(tally["success_area"], tally["frames"]),
        "Precision": percent(tally["precision_area"], tally["frames"]),
    }

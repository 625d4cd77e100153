"""The CLEAR MOT scores (Bernardin and Stiefelhagen, 2008), and the identity scores (Ristani et al., 2016)."""

import numpy as np

from keepsight.metrics.comparison import Comparison
from keepsight.metrics.tally import EPSILON, Scores, Tally, percent
from keepsight.solvers.assignment import best_pairs

LOYALTY = 1000.0  # outweighs any similarity: a match that can go on does
MOSTLY_TRACKED, MOSTLY_LOST = 0.8, 0.2


def tally(comparison: Comparison, threshold: float) -> Tally:
    truth, found, similarity = comparison.truth, comparison.found, comparison.similarity
    matches = comparison.match(similarity * (similarity >= threshold - EPSILON), LOYALTY)
    matches = matches[np.argsort(truth.tracks[comparison.true_rows[matches]], kind="stable")]
    rows, partners = comparison.true_rows[matches], found.ids[comparison.found_rows[matches]]
    tracks = truth.tracks[rows]
    same_track = tracks[1:] == tracks[:-1]
    switches = np.flatnonzero(same_track & (partners[1:] != partners[:-1])) + 1
    # As in the benchmark's code, a frame that lacks either kind altogether breaks no track.
    true_starts, found_starts = comparison.frame_starts
    has_both = (np.diff(true_starts) > 0) & (np.diff(found_starts) > 0)
    turns = np.repeat(has_both.cumsum(), np.diff(true_starts))[rows]
    coverage = np.bincount(tracks, minlength=len(truth.lengths)) / truth.lengths

    true_tracks, found_tracks, meeting = comparison.track_pairs
    together = np.bincount(meeting, similarity >= threshold, len(true_tracks)).astype(float)
    return {
        "hits": len(matches),
        "similarity": similarity[matches].sum(),
        "switches": len(switches),
        "fragments": np.count_nonzero(same_track & (np.diff(turns) > 1)),
        "mostly_tracked": np.count_nonzero(coverage > MOSTLY_TRACKED),
        "mostly_lost": np.count_nonzero(coverage < MOSTLY_LOST),
        "true_tracks": len(coverage),
        "identity_hits": together[best_pairs(true_tracks, found_tracks, together)].sum(),
        "troubled_frames": [truth.frames[rows[switches]]],
    }


def scores(tally: Tally) -> Scores:
    true, found, hits, switches = tally["true"], tally["found"], tally["hits"], tally["switches"]
    false, identity_hits = found - hits, tally["identity_hits"]
    counts = {
        "TP": hits,
        "FP": false,
        "FN": true - hits,
        "IDSW": switches,
        "Frag": tally["fragments"],
        "MT": tally["mostly_tracked"],
        "PT": tally["true_tracks"] - tally["mostly_tracked"] - tally["mostly_lost"],
        "ML": tally["mostly_lost"],
        "IDTP": identity_hits,
        "IDFP": found - identity_hits,
        "IDFN": true - identity_hits,
    }
    return {
        "MOTA": percent(hits - false - switches, true) if true else 0.0,
        "MOTP": percent(tally["similarity"], hits),
        "sMOTA": percent(tally["similarity"] - false - switches, true) if true else 0.0,
        "Recall": percent(hits, true),
        "Precision": percent(hits, found),
        "IDF1": percent(2 * identity_hits, true + found),
        "IDR": percent(identity_hits, true),
        "IDP": percent(identity_hits, found),
    } | {name: int(count) for name, count in counts.items()}

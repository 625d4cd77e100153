"""Many objects: each recipe beside its peers, on the same detections."""

import numpy as np
from contenders import PEERS, ours, timed
from report import print_table
from scoring import SETS, hota, load_sequences


def swarm(count, frames=15):
    """Walkers at a constant density."""
    random = np.random.default_rng(count)
    place, velocity = random.uniform(0, 100 * count**0.5, (count, 2)), random.normal(0, 2, (count, 2))
    for frame in range(frames):
        corner = place + frame * velocity + random.normal(0, 1, (count, 2))
        yield np.column_stack([corner, corner + np.array([30, 60]), random.uniform(0.5, 1, count)])


def measure(contender, sequences, every=1):
    """HOTA, and microseconds a frame."""
    runs = [timed(contender, each.fps / every, each.detections[::every]) for each in sequences]
    seconds, results = zip(*runs, strict=True)
    return hota([each.folder for each in sequences], results, every), 1e6 * sum(seconds) / sum(
        map(len, results)
    )


def main(data):
    sets, rows = [load_sequences(data / "mot" / name) for name in SETS], []
    for name, peers in PEERS.items():
        for label, contender in ({f"`{name}`": ours(name)} | peers).items():
            scores, times = zip(*(measure(contender, sequences) for sequences in sets), strict=True)
            thinned = [measure(contender, sequences, every=3)[0] for sequences in sets]
            losses = " / ".join(f"{loss:.1f}" for loss in np.subtract(scores, thinned))
            rows.append([label, *scores, *times[:2], losses])
    header = ["Tracker", *SETS, *(f"{name} µs" for name in SETS[:2]), "Lost at every third frame"]
    print_table("Many objects", header, rows)

    rows, contenders = [], (ours("adaptive"), ours("bytetrack"), PEERS["bytetrack"]["pyxtrackers"])
    for count in (200, 1000, 5000):
        frames = list(swarm(count))
        rows.append(
            [f"{count:,}", *(f"{1e3 * timed(each, 30, frames)[0] / len(frames):.2f}" for each in contenders)]
        )
    print_table("Crowds", ["Objects a frame", "`adaptive` ms", "`bytetrack` ms", "pyxtrackers ms"], rows)

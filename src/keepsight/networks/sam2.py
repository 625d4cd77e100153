"""SAM 2.1's four graphs, for one size of model and of crop."""

from keepsight.core.errors import InputError
from keepsight.networks.graph import SAM2, Network

SIZES = ("tiny", "small", "base-plus", "large")
STRIDE = 16


class Sam2:
    def __init__(
        self, size: str = "tiny", weights: str = "", side: int = 224, device: str = "cpu", threads: int = 2
    ) -> None:
        if size not in SIZES:
            raise InputError(f"the setting model must be one of {', '.join(SIZES)}, not {size!r}")
        if side % (2 * STRIDE):
            raise InputError(f"the setting crop must be a multiple of {2 * STRIDE}, not {side}")
        self.side, self.device, cells, weights = side, device, side // STRIDE, weights or SAM2.format(size)

        def network(graph: str, *others: tuple[str, int], **squares: int) -> Network:
            fixed = [(f"{name}:{axis}", length) for name, length in squares.items() for axis in (0, 1)]
            return Network(f"sam2-{graph}", weights, device, threads, (*fixed, *others))

        self.encode = network(f"encode-{size}", image=side)
        self.recall = network("recall", ("keys:2", cells**2), ("values:1", cells**2), features=cells)
        self.decode = network("decode", features=cells, middle=2 * cells, fine=4 * cells)
        self.memorise = network("memorise", features=cells, mask=side)

"""A learned tracker's network: a backbone, a template memory, a fusion and a head."""

from collections.abc import Callable, Mapping

from torch import Tensor, nn

from keepsight.networks.designs import Design
from keepsight.networks.modules.learned import heads
from keepsight.networks.modules.learned.backbones import Dinov2, MobileNet
from keepsight.networks.modules.learned.descent import Descent
from keepsight.networks.modules.learned.memory import Memory
from keepsight.networks.modules.learned.siamese import Correlation, Depthwise
from keepsight.networks.modules.learned.transformers import Attention, Joint

FUSIONS: dict[str, Callable[[], nn.Module]] = {
    "correlation": Correlation,
    "depthwise": Depthwise,
    "attention": Attention,
}
HEADS: dict[str, Callable[[], heads.Head]] = {
    "centre": heads.Centre,
    "corner": heads.Corner,
    "tokens": heads.Tokens,
    "overlap": heads.Overlap,
}


class Model(nn.Module):
    def __init__(self, design: Design, published: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.design = design
        self.backbone = Dinov2(published) if design.backbone == "dinov2" else MobileNet(published)
        self.memory = Memory(self.backbone.template_side, self.backbone.template_span)
        self.fusion = Joint(published) if design.fusion == "joint" else FUSIONS[design.fusion]()
        self.head = HEADS[design.head]() if design.head else None
        self.descent = Descent() if design.descent else None

    def learn_only_features(self) -> None:
        """Where the backbone has a neck that can."""
        if isinstance(self.backbone, MobileNet):
            for part in set(self.children()) - {self.backbone}:
                part.requires_grad_(False)

"""ResNet-18 (He et al., 2016), as far as its stride of 16."""

from torch import Tensor
from torch.nn import functional

from keepsight.networks.modules.layers import Pretrained, normalised, normed


class Features(Pretrained):
    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """From `(N, H, W, 3)`, 64, 128 and 256 channels at strides of 4, 8 and 16."""
        weights, stages = self.weights, []
        x = functional.max_pool2d(normed(weights.conv1, weights.bn1, normalised(images), 2).relu(), 3, 2, 1)
        for stage in (1, 2, 3):
            for place in (0, 1):
                block, shrinks = weights[f"layer{stage}"][place], stage > 1 and place == 0
                y = normed(block.conv1, block.bn1, x, 2 if shrinks else 1).relu()
                skipped = normed(block.downsample[0], block.downsample[1], x, 2) if shrinks else x
                x = (skipped + normed(block.conv2, block.bn2, y)).relu()
            stages.append(x)
        return tuple(stages)

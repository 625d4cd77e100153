"""SAM 2's image encoder: Hiera (Ryali et al., 2023) and a feature pyramid."""

from torch import Tensor
from torch.nn import functional

from keepsight.networks.modules.layers import Pretrained, Weights, attend, normalised

# By depth: each stage's blocks and window side, the first stage's heads, and the global blocks.
SIZES = {
    12: ((1, 2, 7, 2), (8, 4, 14, 7), 1, (5, 7, 9)),
    16: ((1, 2, 11, 2), (8, 4, 14, 7), 1, (7, 10, 13)),
    24: ((2, 3, 16, 3), (8, 4, 14, 7), 2, (12, 16, 20)),
    48: ((2, 6, 36, 4), (8, 4, 16, 8), 2, (23, 33, 43)),
}
EPSILON = 1e-6


class Encode(Pretrained):
    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From a square image, features at strides of 16, 8 and 4, with their channels last."""
        trunk, neck, decoder = (
            self.weights.vision_encoder.backbone,
            self.weights.vision_encoder.neck.convs,
            self.weights.mask_decoder,
        )
        x = trunk.patch_embed.projection.convolve(normalised(image)[None], stride=4)
        tile = trunk.tensor("pos_embed_window")
        places = functional.interpolate(trunk.tensor("pos_embed"), x.shape[2:], mode="bicubic")
        x = (x + (places + tile.repeat(1, 1, x.shape[2] // 8, x.shape[3] // 8)))[0].permute(1, 2, 0)

        (depths, windows, heads, global_blocks), levels, index = SIZES[len(trunk.blocks)], [], 0
        for stage, depth in enumerate(depths):
            for place in range(depth):
                pools = stage > 0 and place == 0
                window = 0 if index in global_blocks else windows[stage - pools]
                x, index = _block(trunk.blocks[index], x, heads << stage, window, pools), index + 1
            levels.append(x)
        coarsest = neck[0].linear(levels[3]).repeat_interleave(2, 0).repeat_interleave(2, 1)
        return (
            neck[1].linear(levels[2]) + coarsest,
            _two_linears(neck[2], decoder.conv_s1, levels[1]),
            _two_linears(neck[3], decoder.conv_s0, levels[0]),
        )


def _two_linears(first: Weights, second: Weights, x: Tensor) -> Tensor:
    """As one, since the product of the weights is worked out only once."""
    return (
        x @ (second.tensor().flatten(1) @ first.tensor().flatten(1)).T
        + second.linear(first.tensor("bias")[None])[0]
    )


def _block(weights: Weights, x: Tensor, heads: int, window: int, pools: bool) -> Tensor:
    normed = weights.layer_norm1.norm(x, EPSILON)
    if pools:
        x = _halved(weights.proj.linear(normed))
    if window:
        count = (normed.shape[0] + window - 1) // window
        padding = count * window - normed.shape[0]
        normed = functional.pad(normed, (0, 0, 0, padding, 0, padding))
        normed = (
            normed.unflatten(1, (count, window)).unflatten(0, (count, window)).transpose(1, 2).flatten(0, 1)
        )
    packed, width = weights.attn.qkv.linear(normed if window else normed[None]), x.shape[-1]
    queries, keys, values = (packed[..., part * width : (part + 1) * width] for part in range(3))
    queries = _halved(queries) if pools else queries
    mixed = attend(
        *(each.flatten(1, 2).unflatten(2, (heads, -1)).transpose(1, 2) for each in (queries, keys, values))
    )
    mixed = mixed.transpose(1, 2).reshape(queries.shape)
    if window:
        mixed = mixed.unflatten(0, (count, count)).transpose(1, 2).flatten(2, 3).flatten(0, 1)
    x = x + weights.attn.proj.linear(mixed[: x.shape[0], : x.shape[1]] if window else mixed[0])
    return x + weights.mlp.perceptron(weights.layer_norm2.norm(x, EPSILON), functional.gelu)


def _halved(x: Tensor) -> Tensor:
    """The greatest of each two by two, on channels last."""
    rows = x.unflatten(-3, (-1, 2))
    columns = rows[..., 0, :, :].maximum(rows[..., 1, :, :]).unflatten(-2, (-1, 2))
    return columns[..., 0, :].maximum(columns[..., 1, :])

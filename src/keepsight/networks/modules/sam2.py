"""SAM 2.1 (Ravi et al., 2024) past its image encoder, for one object in a square image of any size.

Features are `(rows, columns, channels)`.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from keepsight.networks.modules.layers import Pretrained, Weights, attend

HEADS, THETA = 8, 10_000.0
OLDEST_POINTER = 15  # frames
EPSILON = 1e-6


class Recall(Pretrained):
    def forward(
        self,
        features: Tensor,
        keys: Tensor,
        values: Tensor,
        ages: Tensor,
        pointers: Tensor,
        pointer_ages: Tensor,
    ) -> tuple[Tensor]:
        """The features, conditioned on what `Memorise` gave for some frames.

        `keys` is `(layers, frames, cells, 256)`, and `values` is `(frames, cells, 64)`. A frame's age is 0
        for the latest, up to 5; or 6 if it was prompted. A pointer's age is in frames.
        """
        weights, turns = self.weights, _turns(features)
        angles = pointer_ages[:, None] / OLDEST_POINTER / THETA ** (_range(128, features) // 2 / 64)
        times = weights.temporal_positional_encoding_projection_layer.linear(
            torch.cat([angles.sin(), angles.cos()], 1)
        )
        pointers = pointers.unflatten(1, (4, 64))
        timed_pointers = (pointers + times[:, None]).flatten(0, 1)
        values = torch.cat([values.flatten(0, 1), pointers.flatten(0, 1)])

        x = features.flatten(0, 1) + 0.1 * _sines(features, 256)
        for index in range(len(weights.memory_attention.layers)):
            layer = weights.memory_attention.layers[index]
            own, cross, normed = layer.self_attn, layer.cross_attn_image, layer.layer_norm1.norm(x)
            queries, own_keys = (
                _rotated(_unpaired(each, normed), turns) for each in (own.q_proj, own.k_proj)
            )
            x = x + own.o_proj.linear(attend(queries, own_keys, own.v_proj.linear(normed)))

            # A key is linear in its frame's age, so the cached part need never be worked out again.
            by_age = _rotated(
                _unpaired(
                    cross.k_proj, weights.tensor("memory_temporal_positional_encoding")[:, 0], has_bias=False
                ),
                turns,
            )
            all_keys = torch.cat(
                [
                    (keys[index] + by_age.index_select(0, ages)).flatten(0, 1),
                    _unpaired(cross.k_proj, timed_pointers),
                ]
            )
            queries = _rotated(_unpaired(cross.q_proj, layer.layer_norm2.norm(x)), turns)
            # Attention's weights add up to one, so the values can be widened after it.
            x = x + cross.o_proj.linear(cross.v_proj.linear(attend(queries, all_keys, values)))
            x = x + layer.linear2.linear(layer.linear1.linear(layer.layer_norm3.norm(x)).relu())
        return (weights.memory_attention.layer_norm.norm(x).reshape(features.shape),)


class Decode(Pretrained):
    def forward(
        self, features: Tensor, middle: Tensor, fine: Tensor, points: Tensor, labels: Tensor, is_first: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Four masks' logits, expected overlaps and pointers; and the logit that the object is there at all.

        `points` are from 0 to 1. A label is 0 outside the object, 1 inside, 2 and 3 at a box's corners,
        and 4 for no point. The first mask answers a box; the rest are guesses for a vaguer prompt.
        """
        weights, decoder, prompts = self.weights, self.weights.mask_decoder, self.weights.prompt_encoder
        kinds = torch.cat([prompts.point_embed.tensor(), prompts.not_a_point_embed.tensor()])
        marks = _waves(prompts.shared_embedding, points) * (labels < 4)[:, None] + kinds[labels]
        asked = torch.cat(
            [
                decoder.obj_score_token.tensor(),
                decoder.iou_token.tensor(),
                decoder.mask_tokens.tensor(),
                marks,
            ]
        )
        places = _waves(weights.shared_image_embedding, (_cells(features) + 0.5) / features.shape[0])
        image = features.flatten(0, 1) + (
            prompts.no_mask_embed.tensor() + is_first * weights.tensor("no_memory_embedding")[0]
        )

        tokens, transformer = asked, decoder.transformer
        for index in range(len(transformer.layers)):
            layer, marked = transformer.layers[index], tokens + asked if index else tokens
            mixed = _attention(layer.self_attn, marked, marked, tokens)
            tokens = layer.layer_norm1.norm(tokens + mixed if index else mixed)
            tokens = layer.layer_norm2.norm(
                tokens + _attention(layer.cross_attn_token_to_image, tokens + asked, image + places, image)
            )
            tokens = layer.layer_norm3.norm(tokens + layer.mlp.perceptron(tokens))
            image = layer.layer_norm4.norm(
                image + _attention(layer.cross_attn_image_to_token, image + places, tokens + asked, tokens)
            )
        mixed = _attention(transformer.final_attn_token_to_image, tokens + asked, image + places, image)
        tokens = transformer.layer_norm_final_attn.norm(tokens + mixed)

        x = _doubled(decoder.upscale_conv1, image.reshape(features.shape)) + middle
        x = functional.gelu(decoder.upscale_layer_norm.norm(x, EPSILON))
        x = functional.gelu(_doubled(decoder.upscale_conv2, x) + fine)
        probes = torch.cat(
            [decoder.output_hypernetworks_mlps[i].perceptron(tokens[2 + i : 3 + i]) for i in range(4)]
        )
        return (
            (x @ probes.T).permute(2, 0, 1),
            decoder.iou_prediction_head.perceptron(tokens[1:2]).sigmoid()[0],
            weights.object_pointer_proj.perceptron(tokens[2:6]),
            decoder.pred_obj_score_head.perceptron(tokens[:1])[0],
        )


class Memorise(Pretrained):
    def forward(self, features: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """A frame's keys and values, from its features and the chance that each pixel is the object's."""
        encoder, layers = self.weights.memory_encoder, self.weights.memory_attention.layers
        x = (20 * mask - 10)[:, :, None]
        for index in range(len(encoder.mask_downsampler.layers)):
            layer = encoder.mask_downsampler.layers[index]
            x = functional.gelu(layer.layer_norm.norm(_convolved(layer.conv, x, stride=2), EPSILON))
        x = encoder.mask_downsampler.final_conv.linear(x) + encoder.feature_projection.linear(features)
        for index in range(len(encoder.memory_fuser.layers)):
            layer = encoder.memory_fuser.layers[index]
            mixed = layer.layer_norm.norm(_convolved(layer.depthwise_conv, x, groups=256), EPSILON)
            x = x + layer.tensor("scale") * layer.pointwise_conv2.linear(
                functional.gelu(layer.pointwise_conv1.linear(mixed))
            )
        values, turns = encoder.projection.linear(x).flatten(0, 1), _turns(features)
        placed = values + _sines(features, 64)
        keys = [
            _rotated(_unpaired(layers[i].cross_attn_image.k_proj, placed), turns) for i in range(len(layers))
        ]
        return torch.stack(keys), values


def _attention(weights: Weights, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    projected = weights.q_proj.linear(queries), weights.k_proj.linear(keys), weights.v_proj.linear(values)
    mixed = attend(*(each.unflatten(1, (HEADS, -1)).transpose(0, 1) for each in projected))
    return weights.o_proj.linear(mixed.transpose(0, 1).flatten(1))


def _convolved(weights: Weights, x: Tensor, stride: int = 1, groups: int = 1) -> Tensor:
    return weights.convolve(x.permute(2, 0, 1)[None], stride, groups)[0].permute(1, 2, 0)


def _doubled(weights: Weights, x: Tensor) -> Tensor:
    """A transposed convolution with a kernel and a stride of two."""
    blocks = (x @ weights.tensor().permute(0, 2, 3, 1).flatten(1)).unflatten(2, (2, 2, -1))
    return blocks.transpose(1, 2).flatten(2, 3).flatten(0, 1) + weights.tensor("bias")


def _range(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, device=like.device).float()


def _cells(features: Tensor) -> Tensor:
    """The x and y of each cell."""
    steps = _range(features.shape[0], features)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)


def _waves(weights: Weights, points: Tensor) -> Tensor:
    angles = 2 * math.pi * (2 * points - 1) @ weights.tensor("positional_embedding")
    return torch.cat([angles.sin(), angles.cos()], -1)


def _sines(features: Tensor, width: int) -> Tensor:
    shares = (_cells(features).flip(1) + 1) / features.shape[0]
    angles = 2 * math.pi * shares[:, :, None] / THETA ** (_range(width // 4, features) / (width // 4))
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


def _turns(features: Tensor) -> tuple[Tensor, Tensor]:
    """The cosines and sines of the rotary position encoding."""
    angles = (_cells(features)[:, :, None] / THETA ** (_range(64, features) / 64)).flatten(1)
    return angles.cos(), angles.sin()


def _unpaired(weights: Weights, x: Tensor, has_bias: bool = True) -> Tensor:
    """A query or key with its even channels first: their products are the same, and slices are quick."""
    matrix, bias = (
        torch.cat([each[0::2], each[1::2]]) for each in (weights.tensor(), weights.tensor("bias"))
    )
    return x @ matrix.T + bias if has_bias else x @ matrix.T


def _rotated(x: Tensor, turns: tuple[Tensor, Tensor]) -> Tensor:
    even, odd, (cos, sin) = x[..., :128], x[..., 128:], turns
    return torch.cat([even * cos - odd * sin, odd * cos + even * sin], -1)

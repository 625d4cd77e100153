"""Each graph against its PyTorch module, and the modules against the publishers' own code."""

import json

import cv2
import numpy as np
import pytest
from media import ground, paste, texture

import keepsight as ks
from keepsight.core.errors import InputError
from keepsight.networks.graph import FOLDER, GRAPHS, MOBILENET, RESNET, SAM2, Network
from keepsight.networks.sam2 import Sam2
from keepsight.networks.weights import find_weights
from keepsight.single.segmenter import FIRST_CORNER, SECOND_CORNER, Segmenter

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.usefixtures("hub"), pytest.mark.filterwarnings("ignore")]
TORCH_CPU = "cpu:0"  # plain "cpu" is ONNX Runtime


def scene(step, side=256):
    return paste(ground(side, side), texture(60, 80, seed=5), 70 + 6 * step, 90 - 4 * step)


def likeness(a, b):
    a, b = (each.ravel() - each.mean() * (each.size > 4) for each in (a, b))
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


class Recorded:
    def __init__(self, network, calls):
        self._network, self._calls = network, calls

    def __call__(self, **inputs):
        self._calls[self._network.graph] = (
            {name: each.copy() for name, each in inputs.items()},
            self._network(**inputs),
        )
        return self._calls[self._network.graph][1]


def segment(network, steps=3):
    segmenter, centre, extent = Segmenter(network, memories=6), np.full(2, 128), np.full(2, 256)
    box, labels = np.array([[70.5, 90.5], [130.5, 170.5]]), [FIRST_CORNER, SECOND_CORNER]
    guesses = [segmenter.prompted(segmenter.view(scene(0), centre, extent), box, labels)[0]]
    segmenter.begin(guesses[0], cv2.resize(guesses[0].logits, (256, 256)) > 0)
    for step in range(1, steps):
        guesses.append(
            max(
                segmenter.recalled(segmenter.view(scene(step), centre, extent)), key=lambda each: each.quality
            )
        )
        segmenter.remember(guesses[-1])
    return guesses


@pytest.mark.parametrize("side", [224, 288])
def test_sam2s_graphs_agree_with_their_modules(side):
    exact, graphs, calls = Sam2(side=side, device=TORCH_CPU), Sam2(side=side), {}
    parts = "encode", "recall", "decode", "memorise"
    for part in parts:
        setattr(exact, part, Recorded(getattr(exact, part), calls))
    segment(exact)
    for network in (getattr(graphs, part) for part in parts):
        inputs, outputs = calls[network.graph]
        for found, expected in zip(network(**inputs), outputs, strict=True):
            if GRAPHS[network.graph].is_quantised:
                assert likeness(found, expected) > 0.98, network.graph
            else:
                np.testing.assert_allclose(found, expected, atol=1e-3)


def test_sam2s_modules_agree_with_transformers():
    transformers = pytest.importorskip("transformers")
    config = transformers.Sam2VideoConfig.from_pretrained(SAM2.format("tiny"))
    config.image_size = config.prompt_encoder_config.image_size = 256
    config.vision_config.backbone_feature_sizes = [[64, 64], [32, 32], [16, 16]]
    config.memory_attention_rope_feat_sizes = [16, 16]
    model = transformers.Sam2VideoModel.from_pretrained(SAM2.format("tiny"), config=config).eval()
    session = transformers.Sam2VideoInferenceSession(video_height=256, video_width=256, dtype=torch.float32)
    corners = {
        "point_coords": torch.tensor([[[[70.0, 90], [130, 170]]]]),
        "point_labels": torch.tensor([[[2, 3]]]),
    }
    session.add_point_inputs(session.obj_id_to_idx(1), 0, corners)
    session.obj_with_new_inputs = [1]
    for step, guess in enumerate(segment(Sam2(side=256, device=TORCH_CPU), steps=4)):
        pixels = (scene(step) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.inference_mode():
            expected = model(session, frame=torch.tensor(pixels).float().permute(2, 0, 1))
        np.testing.assert_allclose(guess.logits, expected.pred_masks[0, 0], atol=0.3)
        assert guess.presence == pytest.approx(expected.object_score_logits.item(), abs=0.1)


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_holds_no_weights_and_no_paths(name):
    graph = (FOLDER / f"{name}.onnx").read_bytes()
    assert len(graph) < 1e6
    assert b"site-packages" not in graph
    assert all(each.encode() in graph for each in json.loads((FOLDER / f"{name}.json").read_text()))


@pytest.mark.parametrize(
    ("graph", "weights", "layers"), [("mobilenet", MOBILENET, (2, 3)), ("resnet", RESNET, (1, 2, 3))]
)
def test_a_backbones_graph_agrees_with_its_module_and_that_with_timm(graph, weights, layers):
    timm = pytest.importorskip("timm")
    images = np.array([scene(0)[:128, :160], scene(3)[100:228, :160]])
    pixels = torch.tensor((images / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).float()
    model = timm.create_model(
        "hf-hub:" + weights, pretrained=True, features_only=True, out_indices=layers
    ).eval()
    with torch.inference_mode():
        expected = model(pixels.permute(0, 3, 1, 2))
    for device in ("cpu", TORCH_CPU):
        for found, each in zip(Network(graph, weights, device)(images=images), expected, strict=True):
            np.testing.assert_allclose(found, each, atol=1e-2)


def test_a_larger_encoders_graph_agrees_with_its_module():
    found, expected = (
        Sam2("small", device=device).encode(image=scene(0, 224)) for device in ("cpu", TORCH_CPU)
    )
    assert min(map(likeness, found, expected)) > 0.98


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_cuda_agrees_with_the_cpu():
    for found, expected in zip(*(segment(Sam2(device=each), 9) for each in ("cuda", TORCH_CPU)), strict=True):
        assert likeness(found.logits, expected.logits) > 0.999


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("name", ["balanced", "hcf", "eco", "accurate", "sam2"])
def test_a_tracker_follows_on_cuda(name):
    tracker = ks.single_tracker(name, device="cuda")
    tracker.init(scene(0), xywh=(70, 90, 60, 80))
    last = [tracker.update(scene(step)) for step in range(1, 11)][-1]
    assert last.xywh == pytest.approx([130, 50, 60, 80], abs=7)


def test_weights_are_found_in_the_folder_of_models(tmp_path, monkeypatch):
    file = tmp_path / "some/model/model.safetensors"
    file.parent.mkdir(parents=True)
    file.touch()
    monkeypatch.setenv("KEEPSIGHT_MODELS", str(tmp_path))
    assert find_weights("some/model") == file


def test_weights_that_are_missing_or_wrong_are_named(tmp_path, monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"model\.safetensors .* FOLDER/nobody/nothing, .* KEEPSIGHT_MODELS"):
        Network("mobilenet", "nobody/nothing")()
    with pytest.raises(InputError, match=r"no model\.safetensors in this folder"):
        Network("mobilenet", str(tmp_path))()
    with pytest.raises(InputError, match="not the weights of mobilenet"):
        Network("mobilenet", SAM2.format("tiny"))()

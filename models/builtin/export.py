"""Quantises a trained detector to uint8, and saves it with its labels."""

import json
import math
import subprocess
import zipfile
from pathlib import Path

import torch
from torch import Tensor, nn

from graph import Graph, Range, Value
from network import CODE_SCALES, HEIGHT, LABELS, WIDTH, Detector, Layer, anchors, to_input

PIXELS = Range(1 / 128, 128)
CODES = Range(1 / 24, 128)
LOGITS = Range(1 / 16, 160)
SCORES = Range(1 / 256, 0)  # the only one that LOGISTIC allows
# Every anchor's centre and size is a whole number of these steps.
ANCHORS = Range(4 / math.lcm(WIDTH, HEIGHT), 0)
MOST_DETECTIONS = 25


def add_layer(graph: Graph, name: str, source: Value, layer: Layer, seen: Tensor) -> Value:
    """Folds the normalisation into the weights. `seen` is the layer's output on some examples."""
    norm = layer.norm
    assert norm.running_var is not None and norm.running_mean is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return graph.convolve(name, source, layer.convolution.weight * gain.view(-1, 1, 1, 1),
                          norm.bias - norm.running_mean * gain,
                          Range.spanning(0, float(seen.max())),
                          stride=layer.convolution.stride[0], relu=True)


def add_network(graph: Graph, detector: Detector, pictures: Tensor) -> tuple[Value, Value]:
    """Returns the box codes and the class scores."""
    value = graph.add_value("image", [1, HEIGHT, WIDTH, 3], PIXELS)
    seen = to_input(pictures)
    codes, logits = [], []
    for index, (stage, head) in enumerate(zip(detector.stages, detector.heads)):
        for depth, layer in enumerate(stage.children()):
            assert isinstance(layer, Layer)
            seen = layer(seen)
            value = add_layer(graph, f"stage{index}/layer{depth}", value, layer, seen)
        assert isinstance(head, nn.Conv2d) and head.bias is not None
        weights, bias = head.weight, head.bias
        codes.append(graph.convolve(f"stage{index}/codes", value, weights[:4], bias[:4], CODES))
        logits.append(graph.convolve(f"stage{index}/logits", value, weights[4:], bias[4:], LOGITS))

    all_codes, all_logits = graph.join_cells("codes", codes), graph.join_cells("logits", logits)
    scores = graph.add_value("class_scores", all_logits.shape, SCORES)
    graph.add_operator("LOGISTIC", [all_logits.number], [scores.number])
    return all_codes, scores


def add_post_process(graph: Graph, codes: Value, scores: Value) -> list[int]:
    """Returns the model's outputs."""
    fractions = anchors()[:, [1, 0, 2, 2]] / torch.tensor([HEIGHT, WIDTH, HEIGHT, WIDTH])
    inputs = [codes.number, scores.number, graph.add_bytes("anchors", fractions, ANCHORS)]
    shapes = {"boxes": [1, MOST_DETECTIONS, 4], "classes": [1, MOST_DETECTIONS],
              "scores": [1, MOST_DETECTIONS], "count": [1]}
    outputs = [graph.add_tensor(name, "float32", shape) for name, shape in shapes.items()]
    options = {"max_detections": MOST_DETECTIONS, "max_classes_per_detection": 1,
               "num_classes": len(LABELS), "nms_score_threshold": 0.1, "nms_iou_threshold": 0.45,
               **dict(zip(("y_scale", "x_scale", "h_scale", "w_scale"), CODE_SCALES))}
    graph.add_operator("CUSTOM", inputs, outputs, custom_code="TFLite_Detection_PostProcess",
                       custom_options=options)
    return outputs


def export(detector: Detector, pictures: Tensor, tool: Path, path: Path) -> None:
    """Each layer's range is what it gives on `pictures`."""
    graph = Graph()
    with torch.no_grad():
        outputs = add_post_process(graph, *add_network(graph, detector, pictures))
    description = {"description": "tpuinfer's built-in detector, for its rendered flight only",
                   "tensors": graph.tensors, "operators": graph.operators, "outputs": outputs}
    subprocess.run([tool, path], input=json.dumps(description), text=True, check=True)
    with zipfile.ZipFile(path, "a") as archive:
        # A ZipInfo has a fixed date, so the same weights give the same file.
        archive.writestr(zipfile.ZipInfo("labels.txt"), "".join(f"{name}\n" for name in LABELS))

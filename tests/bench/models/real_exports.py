"""Models that real exporters wrote."""

import gzip
import io
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from tests.support.programs import PROJECT


def from_hub(repository: str, file: str) -> bytes:
    import huggingface_hub

    return Path(huggingface_hub.hf_hub_download(repository, file)).read_bytes()


def from_wheel(requirement: str, file: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        download = ["pip", "download", "--quiet", "--no-deps", "--dest", folder, requirement]
        subprocess.run([sys.executable, "-m", *download], check=True)
        return zipfile.Path(next(Path(folder).glob("*.whl")), file).read_bytes()


def mobilenet_v2() -> Any:
    """Keras's, with random weights, as a TensorFlow function with no variables."""
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    keras.utils.set_random_seed(0)
    model = keras.applications.MobileNetV2(weights=None)
    return convert_variables_to_constants_v2(tf.function(model).get_concrete_function(tf.TensorSpec([1, 224, 224, 3])))


def mobilenet_v2_tflite(quantized: bool) -> bytes:
    import tensorflow as tf

    converter = tf.lite.TFLiteConverter.from_concrete_functions([mobilenet_v2()])
    if quantized:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([tf.random.uniform([1, 224, 224, 3])] for _ in range(4))
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def mediapipe(path: str) -> bytes:
    return from_wheel("mediapipe==0.10.21", f"mediapipe/modules/{path}.tflite")


def palm() -> bytes:
    return mediapipe("palm_detection/palm_detection_full")


def palm_task() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("model.tflite", palm())
    return archive.getvalue()


def minilm_onnx() -> bytes:
    return from_hub("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def minilm_ort() -> bytes:
    import onnxruntime

    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = f"{folder}/model.ort"
        onnxruntime.InferenceSession(minilm_onnx(), options)
        return Path(options.optimized_model_filepath).read_bytes()


def minilm_program() -> Any:
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2", return_dict=False)
    return torch.export.export(model.eval(), (torch.zeros(1, 16, dtype=torch.int64),))


def minilm_pte() -> bytes:
    from executorch.exir import to_edge

    return bytes(to_edge(minilm_program()).to_executorch().buffer)


def heavy_program() -> Any:
    import torch

    model = torch.nn.Sequential(*(torch.nn.Linear(4096, 4096) for _ in range(16)))
    return torch.export.export(model, (torch.zeros(1, 4096),))


def pt2(program: Callable[[], Any]) -> bytes:
    import torch

    archive = io.BytesIO()
    torch.export.save(program(), archive)
    return archive.getvalue()


def sample(name: str) -> bytes:
    return (PROJECT / "deploy/samples" / name).read_bytes()


# The environment that each needs, and how to get it there.
EXPORTS: dict[str, tuple[str, Callable[[], bytes]]] = {
    "sample.tflite": ("current", partial(sample, "mobilenet_int8.tflite")),
    "mobilenet-int8.tflite": ("tensorflow", partial(mobilenet_v2_tflite, quantized=True)),
    "mobilenet-float.tflite": ("tensorflow", partial(mobilenet_v2_tflite, quantized=False)),
    "mobilenet.pb": ("tensorflow", lambda: mobilenet_v2().graph.as_graph_def().SerializeToString()),
    "pose.tflite": ("current", partial(mediapipe, "pose_landmark/pose_landmark_full")),
    "palm.tflite": ("current", palm),
    "palm.task": ("current", palm_task),
    "palm.gz": ("current", lambda: gzip.compress(palm())),
    "resnet.onnx": ("current", lambda: (files("onnx") / "backend/test/data/light/light_resnet50.onnx").read_bytes()),
    "minilm.onnx": ("current", minilm_onnx),
    "minilm.ort": ("current", minilm_ort),
    "minilm.pt2": ("torch", partial(pt2, minilm_program)),
    "minilm.pte": ("torch", minilm_pte),
    "heavy-1g.pt2": ("torch", partial(pt2, heavy_program)),
    "kokoro.onnx": ("current", partial(from_hub, "onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")),
    "piper.onnx": (
        "current",
        partial(from_hub, "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    ),
}

"""Models that others made, and that nothing here was tuned to."""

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


def sample(name: str) -> bytes:
    return (PROJECT / "deploy/samples" / name).read_bytes()


# The environment that each needs, and how to get it there.
EXPORTS: dict[str, tuple[str, Callable[[], bytes]]] = {
    "sample.tflite": ("current", partial(sample, "mobilenet_int8.tflite")),
    "mobilenet-int8.tflite": ("tensorflow", partial(mobilenet_v2_tflite, quantized=True)),
    "mobilenet-float.tflite": ("tensorflow", partial(mobilenet_v2_tflite, quantized=False)),
    "mobilenet.pb": ("tensorflow", lambda: mobilenet_v2().graph.as_graph_def().SerializeToString()),
    "pose.tflite": (
        "current",
        partial(from_wheel, "mediapipe==0.10.21", "mediapipe/modules/pose_landmark/pose_landmark_full.tflite"),
    ),
    "resnet.onnx": ("current", lambda: (files("onnx") / "backend/test/data/light/light_resnet50.onnx").read_bytes()),
    "minilm.onnx": ("current", partial(from_hub, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")),
    "piper.onnx": (
        "current",
        partial(from_hub, "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    ),
}

"""ONNX Runtime's WebGPU provider on a software Vulkan device, with the CPU provider behind it and default settings.

The runtime tells which provider has each node after its rewrites. A node that they removed or renamed is undecided,
as are those of a model that fails: a node that stops it is unsupported wherever it was placed.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from harness import NodeTruth, Oracle, Profile, Truth

from backends import onnxruntime_cpu as cpu

# The layout transformer adds a suffix to the nodes that it replaces.
NODE_NAME = re.compile(r"file_node_(\d+)(_token_\d+)?")
ENVIRONMENT = {
    **cpu.ENVIRONMENT,
    "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1",
    "VK_ICD_FILENAMES": "{conda}/share/vulkan/icd.d/lvp_icd.x86_64.json",
    "LD_LIBRARY_PATH": "{conda}/lib",
    "LP_NUM_THREADS": "1",
}
open_sessions: list[Any] = []  # The device stays open while there is one, and opening it takes longer than most models.


@cache
def device() -> Any:
    """Called after the fork, which the driver's threads would not survive."""
    import onnxruntime
    import onnxruntime_ep_webgpu as webgpu

    onnxruntime.register_execution_provider_library("webgpu", webgpu.get_library_path())
    return next(found for found in onnxruntime.get_ep_devices() if found.ep_name == webgpu.get_ep_name())


def open_session(model: Any, folder: Path) -> Any:
    import onnxruntime

    options = cpu.session_options()
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    options.add_provider_for_devices([device()], {})
    open_sessions[:] = [onnxruntime.InferenceSession(model.SerializeToString(), options, enable_fallback=False)]
    return open_sessions[0]


def placed_nodes(model: Any, session: Any) -> list[NodeTruth]:
    sides: dict[int, set[bool]] = {}
    for group in session.get_provider_graph_assignment_info():
        for found in filter(None, (NODE_NAME.fullmatch(node.name) for node in group.get_nodes())):
            sides.setdefault(int(found[1]), set()).add(group.ep_name == device().ep_name)
    return [NodeTruth(0, i, model.graph.node[i].op_type, True in on) for i, on in sorted(sides.items()) if len(on) == 1]


def judge(path: Path) -> Truth:
    import onnx
    from onnx_models import inputs

    model = onnx.load(path, load_external_data=False)
    names = [node.name for node in model.graph.node if node.name]
    if len(names) == len(set(names)):  # New names would mend a model that repeats one.
        for index, node in enumerate(model.graph.node):
            node.name = f"file_node_{index}"
    try:
        session = open_session(model, path.parent)
    except Exception as error:  # The runtime's errors share no narrower base class.
        return (
            Truth(runs=None, error=str(error))
            if cpu.HOST_FAULT.search(str(error))
            else Truth(starts=False, error=str(error))
        )
    nodes = placed_nodes(model, session)
    # The driver's threads would not survive a fork, and without one a kernel's abort cannot be told from the model's.
    uses_gpu = any(group.ep_name == device().ep_name for group in session.get_provider_graph_assignment_info())
    if uses_gpu and inputs.has_open_ranks(model):
        return Truth(nodes, runs=None, error="the inputs' ranks would have to be guessed")
    runs, message = cpu.run(session, model, may_fork=not uses_gpu)
    return Truth([] if runs is False else nodes, runs=runs, error=message)


def load_oracle() -> Oracle:
    cpu.load_oracle()
    return judge


PROFILES = [
    Profile(
        "onnxruntime-webgpu@1.32",
        ("onnxruntime==1.32.0", "onnxruntime-ep-webgpu==0.5.0", "onnx==1.24.0"),
        ".onnx",
        cpu.model_sets(0.25),
        load_oracle,
        conda_packages=("mesa-lavapipe=26.2", "libvulkan-loader"),
        environment=ENVIRONMENT,
    )
]

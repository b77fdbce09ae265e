"""What a schema leaves unsaid: the shapes and attributes that make a node valid, and those at a kernel's limits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from onnx_models.draft import Draft, tensor
from onnx_models.schemas import Operand, Schema, element_code, type_proto

# The sizes of each input, one digit to an axis. Other inputs have no stated rank.
SHAPES = {
    "AffineGrid": "223 4",
    "Attention": "2224 2224 2224 22 2224 2224 2",
    "AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool LRN MaxPool Resize Upsample": "1444",
    "DepthToSpace SpaceToDepth GroupNormalization InstanceNormalization BatchNormalization": "1444 4 4 4 4",
    "CausalConvWithState": "242 412 4 241",
    "Conv ConvTranspose FusedConv": "1444 4422 4",
    "Gemm FusedGemm MatMul": "22 22 2",
    "GridSample": "1444 1442",
    "LinearAttention": "224 224 224 2222 222 222",
    "LayerNormalization RMSNormalization SimplifiedLayerNormalization": "24 4 4",
    "MatMulNBits": "22 211 2 2 2 2",
    "RotaryEmbedding": "2224 222 222",
    "Add Div Mul Sub Max Min Relu Softmax Transpose": "24 24",
}
SHAPES_BY_OP = {op: sizes.split() for ops, sizes in SHAPES.items() for op in ops.split()}

FLOAT_CODES = [1, 1, 10, 11, 16]
# By "op.attribute", or else by attribute. An empty list leaves it unset.
ATTRIBUTES: dict[str, list[Any]] = {
    "stash_type": FLOAT_CODES,
    "softmax_precision": FLOAT_CODES,
    "approximate": ["none", "tanh"],
    "auto_pad": ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"],
    "kernel_shape": [[2, 2]],
    "pooled_shape": [[2, 2]],
    "strides": [[1, 1], [2, 2]],
    "dilations": [[1, 1], [2, 2]],
    "pads": [[0, 0, 0, 0], [1, 1, 1, 1], [0, 2, 0, 2]],
    "group": [1],
    "offset_group": [1],
    "blocksize": [2],
    "p": [1, 2, 3],
    "size": [1, 2, 3],
    "alpha": [0.5, 0.5, 0.0, -1.0],
    "beta": [0.5, 0.5, 0.0, -1.0],
    "direction": ["forward", "reverse", "bidirectional"],
    "hidden_size": [2],
    "reduction": ["none", "sum", "mean"],
    "equation": ["...->..."],
    "bits": [2, 3, 4, 8],
    "expert_weight_bits": [2, 4, 8],
    "block_size": [0, 16, 32],
    "accuracy_level": [0, 1, 4],
    "qk_matmul_output_mode": [0, 1, 2, 3],
    "update_rule": ["linear", "gated", "delta", "gated_delta"],
    "activation": ["Relu", "Tanh", "Sigmoid", "Softplus", "Gelu"],
    "activation_type": ["relu", "gelu", "silu", "swiglu", "identity"],
    "swiglu_fusion": [0, 1, 2],
    "round_mode": ["up", "down", "nearest"],
    "padding_mode": ["zeros", "border", "reflection"],
    "nearest_mode": ["floor", "ceil", "round_prefer_floor"],
    "post_transform": ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"],
    "norm": ["MAX", "L1", "L2"],
    "metric": ["sqeuclidean", "euclidean", "cosine", "cityblock"],
    "pattern": ["a.*"],
    "tokenexp": ["a"],
    "BitShift.direction": ["LEFT", "RIGHT"],
    "CausalConvWithState.activation": ["none", "silu", "swish"],
    "VarlenCausalConvWithState.activation": ["none", "silu", "swish"],
    "GatedRMSNorm.activation": ["silu", "sigmoid"],
    "CropAndResize.mode": ["bilinear", "nearest"],
    "DepthToSpace.mode": ["DCR", "CRD"],
    "SpaceToDepth.mode": ["DCR", "CRD"],
    "GridSample.mode": ["nearest", "linear", "cubic", "bilinear", "bicubic"],
    "Pad.mode": ["constant", "reflect", "edge", "wrap"],
    "Resize.mode": ["nearest", "linear", "cubic"],
    "Resize.coordinate_transformation_mode": ["half_pixel", "asymmetric", "align_corners", "half_pixel_symmetric"],
    "Resize.keep_aspect_ratio_policy": ["stretch"],
    "Upsample.mode": ["nearest", "linear"],
    "RoiAlign.mode": ["avg", "max"],
    "ScatterElements.reduction": ["none", "add", "mul"],
    "ScatterND.reduction": ["none", "add", "mul"],
    "TensorScatter.mode": ["linear", "circular"],
    "MatMulNBits.block_size": [8, 16, 24, 32, 128, 256, 512],
    "MatMulBnb4.block_size": [16, 64],
    "GatherBlockQuantized.block_size": [8, 16, 24, 128],
    "TfIdfVectorizer.mode": ["TF", "IDF", "TFIDF"],
    "TreeEnsemble.post_transform": [0, 1],
}
# Whole numbers that count or size something, for which zero is not valid.
COUNTS = """num_heads q_num_heads kv_num_heads num_groups K N k ngram_size max_ngram_size sample_size chunk_size
    step output_height output_width min_ngram_size num_branches top_k n_group topk_group group_topk
    channels"""
ATTRIBUTES |= {name: [2] for name in COUNTS.split()} | {"min_ngram_size": [1], "ndim": [1], "dilation": [1, 2]}
# Set by `complete`, or only valid along with others.
UNSET = """to dtype output_dtype output_datatype precision num_outputs delta_offset group_size gate_lower_bound
    input_channel_offset input_channels state_channels_last state_length state_update_capacity
    fc1_expert_weight_bits fc2_expert_weight_bits fc3_expert_weight_bits"""
ATTRIBUTES |= {name: [] for name in UNSET.split()}
ALWAYS_SET = {"activation", "channels", "hidden_size", "metric", "norm", "pattern", "tokenexp", "update_rule"}
BY_KIND: dict[str, list[Any]] = {"INT": [1], "FLOAT": [0.5], "STRING": ["a"], "INTS": [[1]], "FLOATS": [[0.5]]}

# One tree that is one leaf, and the like.
TREE = {"nodes_treeids": [0], "nodes_nodeids": [0], "nodes_featureids": [0], "nodes_modes": ["LEAF"]}
TREE |= {"nodes_values": [0.5], "nodes_truenodeids": [0], "nodes_falsenodeids": [0]}
LEAF: dict[str, list[Any]] = {"treeids": [0], "nodeids": [0], "ids": [0], "weights": [0.5]}
SVM = {"coefficients": [0.5, 0.5], "rho": [0.5], "kernel_params": [0.5, 0.5, 0.5]}
FIXED: dict[str, dict[str, Any]] = {
    "CategoryMapper": {"cats_int64s": [1], "cats_strings": ["a"]},
    "Crop": {"border": [0, 0, 0, 0]},
    "FeatureVectorizer": {"inputdimensions": [1]},
    "ImageScaler": {"bias": [0.5], "scale": 0.5},
    "Imputer": {"imputed_value_floats": [0.5]},
    "LinearClassifier": {"classlabels_ints": [0, 1], "coefficients": [0.5, 0.5], "intercepts": [0.5, 0.5]},
    "LinearRegressor": {"coefficients": [0.5], "targets": 1},
    "MaxpoolWithMask": {"kernel_shape": [2, 2]},
    "OneHotEncoder": {"cats_int64s": [1]},
    "SVMClassifier": SVM | {"classlabels_ints": [0, 1]},
    "SVMRegressor": SVM | {"n_supports": 0},
    "Scaler": {"offset": [0.5], "scale": [0.5]},
    "TfIdfVectorizer": {"ngram_counts": [0], "ngram_indexes": [0], "pool_int64s": [1]},
    "TreeEnsembleClassifier": TREE | {f"class_{k}": v for k, v in LEAF.items()} | {"classlabels_int64s": [0, 1]},
    "TreeEnsembleRegressor": TREE | {f"target_{k}": v for k, v in LEAF.items()} | {"n_targets": 1},
    "ZipMap": {"classlabels_int64s": [0]},
    "Affine": {"alpha": 0.5, "beta": 0.5},
    "ParametricSoftplus": {"alpha": 0.5, "beta": 0.5},
    "ScaledTanh": {"alpha": 0.5, "beta": 0.5},
    "Scale": {"scale": 0.5},
}
TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")


def shape_of(schema: Schema, position: int) -> list[int] | None:
    is_namesake = schema.domain and schema.name in ("Attention", "RotaryEmbedding")
    sizes = [] if is_namesake else SHAPES_BY_OP.get(schema.name, [])
    return [int(digit) for digit in sizes[position]] if position < len(sizes) else None


def attribute_values(op: str, name: str, kind: str, required: bool) -> list[Any]:
    usual = BY_KIND.get(kind, []) if required or kind == "FLOAT" else [0, 1] if kind == "INT" else []
    return ATTRIBUTES.get(f"{op}.{name}", ATTRIBUTES.get(name, usual))


@dataclass
class Node:
    """The choices made for one node, which a recipe may mend."""

    draft: Draft
    schema: Schema
    types: dict[str, str]
    attributes: dict[str, Any]
    inputs: list[Operand | None] = field(default_factory=list)
    outputs: list[Operand | None] = field(default_factory=list)
    constants: dict[str, list[Any]] = field(default_factory=dict)  # The elements of inputs, by operand.
    is_result_chosen: bool = False  # The first output has the type that `types` gives it.

    def type_of(self, formal: Operand) -> str:
        return self.types.get(formal.type, formal.type)

    def result_type(self, formal: Operand) -> str:
        """Empty where only the op's own inference knows."""
        is_bound = any(given and given.type == formal.type for given in self.inputs)
        is_fixed = len(self.schema.variables.get(formal.type, [formal.type])) == 1
        is_chosen = self.is_result_chosen and formal is self.schema.outputs[0]
        return self.type_of(formal) if is_bound or is_fixed or is_chosen else ""

    def give(self, is_given: bool, *names: str) -> None:
        for chosen, formals in ((self.inputs, self.schema.inputs), (self.outputs, self.schema.outputs)):
            for position, formal in enumerate(formals):
                if formal.name in names:
                    chosen[position] = formal if is_given else None

    def drop(self, *attributes: str) -> None:
        self.attributes = {name: value for name, value in self.attributes.items() if name not in attributes}


def attention(node: Node) -> None:
    if not node.schema.domain:
        has_past = node.draft.chance(0.3)
        node.give(has_past, "past_key", "past_value", "present_key", "present_value")
        node.give(not has_past and node.draft.chance(0.2), "nonpad_kv_seqlen")
        node.drop("q_num_heads", "kv_num_heads")


def batch_normalization(node: Node) -> None:
    node.outputs = [*node.schema.outputs[: None if node.attributes.get("training_mode") == 1 else 1]]


def constant(node: Node) -> None:
    node.attributes = {"value": tensor(node.type_of(node.schema.outputs[0]), [1])}
    node.is_result_chosen = True


def embedding(node: Node) -> None:
    """The runtime aborts without the mask index, and takes the segment operands only together."""
    node.give(True, "mask_index", *(formal.name for formal in node.schema.inputs if formal.name.startswith("segment")))


def label_encoder(node: Node) -> None:
    if node.schema.since == 1:
        node.attributes = {"classes_strings": ["a"]}
        return
    node.attributes, node.is_result_chosen = {}, True
    lists: dict[str, tuple[str, Any]] = {"float": ("floats", 0.5), "int64": ("int64s", 1), "string": ("strings", "a")}
    for side, text in (("keys", node.types["T1"]), ("values", node.types["T2"])):
        suffix, item = lists.get(text.removeprefix("tensor(")[:-1], ("tensor", None))
        node.attributes[f"{side}_{suffix}"] = [item] if item else tensor(text, [1])
    if "values_tensor" in node.attributes:
        node.attributes["default_tensor"] = tensor(node.types["T2"], [1])


def linear_attention(node: Node) -> None:
    node.give("gated" in node.attributes["update_rule"], "decay")
    node.give("delta" in node.attributes["update_rule"], "beta")


def quantized(node: Node) -> None:
    """The schemas call the zero points optional, but the runtime's inference needs them."""
    node.give(True, *(formal.name for formal in node.schema.inputs if formal.name.endswith("zero_point")))


def quantized_concat(node: Node) -> None:
    scale, zero_point, _ = node.schema.inputs
    node.inputs = [scale, zero_point, zero_point, scale, zero_point]


def attention_with_cache(node: Node) -> None:
    node.give(True, "key", "value", "past_key", "past_value", "present_key", "present_value")
    node.give(False, "qk", "output_qk")


def recurrent(node: Node) -> None:
    per_direction = {"RNN": 1, "GRU": 2}.get(node.schema.name, 3)
    count = per_direction * (2 if node.attributes.get("direction") == "bidirectional" else 1)
    if node.draft.chance(0.3):
        node.attributes["activations"] = node.draft.random.choices(
            ["Tanh", "Sigmoid", "Relu", "Softsign", "Elu"], k=count
        )


def resize(node: Node) -> None:
    scales = node.draft.random.choice([[1.0, 1.0, 2.0, 2.0], [1.0, 2.0, 2.0, 1.0], [1.0, 2.0, 2.0, 2.0]])
    if node.schema.domain:  # The variant for blocked layouts, which only the runtime's optimiser writes.
        node.attributes["scales"] = [1, 1, 2, 2]
    elif "scales" in node.schema.attributes:
        node.attributes["scales"] = scales
    node.give(True, "scales")
    node.give(False, "sizes")
    if node.draft.chance(0.6):
        node.constants["scales"] = scales


def split(node: Node) -> None:
    if "num_outputs" in node.schema.attributes and not node.inputs[1]:
        node.attributes["num_outputs"] = len(node.outputs)


def tree_ensemble(node: Node) -> None:
    zeros = "tree_roots nodes_featureids nodes_truenodeids leaf_targetids nodes_falsenodeids"
    node.attributes |= dict.fromkeys(zeros.split(), [0]) | {"n_targets": 1, "nodes_modes": tensor("uint8", [0])}
    node.attributes |= dict.fromkeys(["nodes_splits", "leaf_weights"], tensor(node.types["T"], [1]))


def dict_vectorizer(node: Node) -> None:
    has_text_keys = node.types["T1"].startswith("map(string")
    node.attributes = {"string_vocabulary": ["a"]} if has_text_keys else {"int64_vocabulary": [1]}


def optional(node: Node) -> None:
    node.attributes = {"type": type_proto(node.types["V"])} if node.draft.chance(0.3) else {}


def reverse_sequence(node: Node) -> None:
    time_axis = node.draft.random.randrange(2)
    node.attributes = {"time_axis": time_axis, "batch_axis": 1 - time_axis}


def sequence_insert(node: Node) -> None:
    node.types["T"] = node.types["S"].removeprefix("seq(")[:-1]


RECIPES: dict[str, Callable[[Node], None]] = {
    "Attention": attention,
    "BatchNormalization": batch_normalization,
    "DictVectorizer": dict_vectorizer,
    "LabelEncoder": label_encoder,
    "LinearAttention": linear_attention,
    "Optional": optional,
    "QLinearConcat": quantized_concat,
    "ReverseSequence": reverse_sequence,
    "SequenceInsert": sequence_insert,
    "Split": split,
    "TreeEnsemble": tree_ensemble,
    **dict.fromkeys(["Constant", "ConstantOfShape"], constant),
    **dict.fromkeys(
        ["DecoderMaskedMultiHeadAttention", "GroupQueryAttention", "MultiHeadAttention"], attention_with_cache
    ),
    **dict.fromkeys(
        [f"QLinear{op}" for op in ("Add", "AveragePool", "LeakyRelu", "Mul", "Sigmoid", "Softmax")], quantized
    ),
    **dict.fromkeys(["EmbedLayerNormalization", "QEmbedLayerNormalization"], embedding),
    **dict.fromkeys(["GRU", "LSTM", "RNN"], recurrent),
    **dict.fromkeys(["Resize", "Upsample"], resize),
}


def complete(node: Node) -> None:
    """Makes the node's choices agree with one another."""
    node.attributes |= FIXED.get(node.schema.name, {})
    for name in TYPE_ATTRIBUTES:
        if name in node.schema.attributes and node.schema.attributes[name].type.name == "INT":
            node.attributes[name] = element_code(node.type_of(node.schema.outputs[0]))
            node.is_result_chosen = True
    if node.attributes.get("auto_pad", "NOTSET") != "NOTSET":
        node.drop("pads")
    if recipe := RECIPES.get(node.schema.name):
        recipe(node)

"""How to build each op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

TYPES = {"float32": 12, "int32": 4, "int64": 3, "float16": 2, "float64": 2, "bool": 1, "int8": 1, "uint8": 1}
TYPES |= {"int16": 1, "uint32": 1, "complex64": 1, "string": 1, "bfloat16": 1}


class Draft:
    """One op's type and shape, and the means to make its operands."""

    def __init__(self, tf: Any, random: Random, op: str) -> None:
        self.tf, self.random, self.op = tf, random, op
        self.type = random.choices(list(TYPES), list(TYPES.values()))[0]
        self.shape = [random.randint(2, 4) for _ in range(random.choice([1, 2, 2, 3, 3, 4, 4, 5, 6]))]
        self.rank = len(self.shape)
        self.batch = None if random.random() < 0.2 else self.shape[0]

    def __call__(self, *operands: Any, **attributes: Any) -> Any:
        op = getattr(self.tf.raw_ops, self.op)
        return op.__wrapped__(*operands, **attributes)

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def fed(self, shape: Sequence[int | None], element_type: str = "") -> Any:
        return self.tf.compat.v1.placeholder(element_type or self.type, shape)

    def x(self, element_type: str = "") -> Any:
        return self.fed([self.batch, *self.shape[1:]], element_type)

    def image(self) -> Any:
        return self.fed([self.batch, 4, 4, 4])

    def parameter(self, value: Any) -> Any:
        constant = self.tf.constant(value, "int32")
        return self.fed(constant.shape, "int32") if self.random.random() < 0.15 else constant

    def weights(self, *shape: int) -> Any:
        return self.fed(shape) if self.random.random() < 0.2 else self.tf.constant(2, self.type, shape)

    def window(self) -> dict[str, Any]:
        return {"padding": self.pick("SAME", "VALID"), "data_format": self.pick("NHWC", "NHWC", "NCHW")}


def list_loop(d: Draft) -> Any:
    """What a recurrent layer makes."""
    x = d.x()
    array = d.tf.TensorArray(x.dtype, size=3, element_shape=x.shape)
    return d.tf.while_loop(lambda i, _: i < 3, lambda i, a: (i + 1, a.write(i, x)), (0, array))[1].stack()


def conditional(d: Draft) -> Any:
    x = d.x()
    return d.tf.cond(d.fed([], "bool"), lambda: d.tf.sin(x), lambda: d.pick(d.tf.cos, d.tf.math.erf)(x))


UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Elu Erf Erfc Exp Expm1 Floor Invert IsFinite
    IsInf IsNan LeakyRelu Lgamma Log Log1p LogSoftmax Neg OnesLike Rank Reciprocal Relu Relu6 Rint Round Rsqrt Selu
    Shape Sigmoid Sign Sin Sinh Size Snapshot Softmax Softplus Softsign Sqrt Square Squeeze StopGradient Tan Tanh
    Where ZerosLike L2Loss MatrixDiag"""
BINARY = """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual
    Igamma LeftShift Less LessEqual Maximum Minimum Mod Mul MulNoNan NotEqual Pow RealDiv RightShift SquaredDifference
    Sub TruncateDiv Xdivy Xlogy Zeta"""
BUILDERS: dict[str, Callable[[Draft], Any]] = {
    UNARY: lambda d: d(d.x()),
    BINARY: lambda d: d(d.x(), d.pick(d.x, lambda: d.fed(d.shape[-1:]))()),
    "LogicalAnd LogicalOr": lambda d: d(d.x("bool"), d.x("bool")),
    "LogicalNot": lambda d: d(d.x("bool")),
    "Real Imag ComplexAbs FFT": lambda d: d(d.x("complex64")),
    "StringLower AsString": lambda d: d(d.x("string" if d.op == "StringLower" else "float32")),
    "Cholesky MatrixInverse MatrixDeterminant": lambda d: d(d.fed([3, 3])),
    "Sum Mean Max Min Prod ArgMax ArgMin Cumsum Cumprod ExpandDims": lambda d: d(d.x(), d.parameter(d.rank - 1)),
    "All Any": lambda d: d(d.x("bool"), d.parameter(0)),
    "AddN Pack": lambda d: d([d.x(), d.x()]),
    "Cast": lambda d: d(d.x(), d.pick(*TYPES)),
    "ConcatV2": lambda d: d([d.x(), d.x()], d.parameter(0)),
    "Reshape": lambda d: d(d.x(), d.parameter([-1, 1])),
    "Transpose": lambda d: d(d.x(), d.parameter([*range(d.rank)][::-1])),
    "Tile": lambda d: d(d.x(), d.parameter([2] * d.rank)),
    "ReverseV2": lambda d: d(d.x(), d.parameter([0])),
    "Pad": lambda d: d(d.x(), d.parameter([[1, 1]] * d.rank)),
    "MirrorPad": lambda d: d(d.x(), d.parameter([[1, 1]] * d.rank), "REFLECT"),
    "Slice": lambda d: d(d.x(), d.parameter([0] * d.rank), d.parameter([1] * d.rank)),
    "StridedSlice": lambda d: d(d.x(), d.parameter([0]), d.parameter([1]), [1], shrink_axis_mask=d.pick(0, 1)),
    "Split": lambda d: d(d.parameter(1), d.image(), 2),
    "SplitV": lambda d: d(d.image(), d.tf.constant([1, 3]), d.parameter(1), 2),
    "Unpack": lambda d: d(d.image(), 4, axis=1),
    "GatherV2": lambda d: d(d.x(), d.fed([2], d.pick("int32", "int64")), d.parameter(0)),
    "GatherNd": lambda d: d(d.x(), d.fed([2, 1], "int32")),
    "Select SelectV2": lambda d: d(d.x("bool"), d.x(), d.x()),
    "Fill": lambda d: d(d.parameter([2, 3]), d.fed([])),
    "BroadcastTo": lambda d: d(d.fed([1, 3]), d.parameter([2, 3])),
    "Range": lambda d: d(d.fed([]), d.fed([]), d.fed([])),
    "OneHot": lambda d: d(d.x("int32"), 3, d.fed([]), d.fed([])),
    "TopKV2": lambda d: d(d.x(), d.parameter(2)),
    "Unique": lambda d: d(d.fed([4])),
    "MatMul": lambda d: d(d.fed([d.batch, 4]), d.weights(4, 4), transpose_b=d.pick(False, True)),
    "BatchMatMulV2": lambda d: d(d.image(), d.image()),
    "BiasAdd": lambda d: d(d.image(), d.weights(4), d.window()["data_format"]),
    "Conv2D DepthwiseConv2dNative": lambda d: d(d.image(), d.weights(2, 2, 4, 2), [1] * 4, **d.window()),
    "Conv2DBackpropInput": lambda d: d([2, 4, 4, 4], d.weights(1, 1, 4, 4), d.image(), [1] * 4, **d.window()),
    "AvgPool MaxPool": lambda d: d(d.image(), [1, 1, 2, 1], [1] * 4, **d.window()),
    "AvgPool3D MaxPool3D": lambda d: d(d.fed([1, 4, 4, 4, 2]), [1, 2, 2, 2, 1], [1] * 5, "VALID"),
    "FusedBatchNormV3": lambda d: d(d.image(), *[d.tf.ones([4])] * 4, is_training=False)[0],
    "ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea": lambda d: d(d.image(), d.parameter([8, 8])),
    "SpaceToDepth DepthToSpace": lambda d: d(d.image(), 2, d.window()["data_format"]),
    "While": list_loop,
    "If": conditional,
}
RECIPES = {op: build for ops, build in BUILDERS.items() for op in ops.split()}

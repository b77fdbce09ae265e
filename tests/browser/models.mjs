// Small ONNX models for the tests.

export const [FLOAT, INT64, DOUBLE] = [1, 7, 11];

const varint = (value) => (value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))]);

/** A protobuf field: a number, or else text, bytes and fields one after the other. */
function field(number, ...parts) {
  if (typeof parts[0] === "number") return Buffer.from([...varint(8 * number), ...varint(parts[0])]);
  const body = Buffer.concat(parts.flat().map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([...varint(8 * number + 2), ...varint(body.length)]), body]);
}

const each = (number, values) => values.map((value) => field(number, value));
const metadata = (key, value) => field(9, field(1, `pkg.torch.onnx.${key}`), field(2, value));

export const intOption = (name, value) => field(5, field(1, name), field(3, value), field(20, 2));
export const graphOption = (name, parts) => field(5, field(1, name), field(6, parts), field(20, 5));

/** Its one output has its name, unless `outputs` are given. With a `line`, it records where in net.py it was made. */
export const node = (name, op, inputs, { module, line, options = [], outputs = [name] } = {}) =>
  field(1, each(1, inputs), each(2, outputs), field(3, name), field(4, op), options, [
    ...(module ? [metadata("name_scopes", `['', '${module}', '${op.toLowerCase()}']`)] : []),
    ...(line ? [metadata("stack_trace", `File "net.py", line ${line}, in forward\n    return x`)] : []),
  ]);

export function weights(name, dims, valueAt = (i) => 2 + i / 8) {
  const values = Float32Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, i) => valueAt(i));
  return field(5, each(1, dims), field(2, FLOAT), field(8, name), field(9, Buffer.from(values.buffer)));
}

export function input(name, dims, element = FLOAT) {
  const shape = dims.map((dim) => field(1, field(typeof dim === "number" ? 1 : 2, dim)));
  return field(11, field(1, name), field(2, field(1, field(1, element), field(2, shape))));
}

export const output = (name) => field(12, field(1, name));

export const model = (...parts) => Buffer.concat([field(1, 10), field(7, parts.flat()), field(8, field(2, 20))]);

/** Each layer is [name, op, settings of `node`], and reads the one before. An Add has 16 weights. */
export function chain(layers) {
  const nodes = layers.map(([name, op, settings], i) =>
    node(name, op, [layers[i - 1]?.[0] ?? "x", ...(op === "Add" ? ["bias"] : [])], settings),
  );
  return model(nodes, weights("bias", [16]), input("x", [16]), output(layers.at(-1)[0]));
}

export const repeated = (count, layer) => Array.from({ length: count }, (_, i) => layer(i));

/** ONNX Runtime has Tan for float, and not for double. There are too many nodes to show at first. */
export const tangent = (element) => [
  ["shift", "Add", { module: "stem" }],
  ...repeated(80, (i) => [`relu_${i}`, "Relu", { module: "body" }]),
  ["widen", "Cast", { module: "head.warp", options: [intOption("to", element)] }],
  ["wobble", "Tan", { module: "head.warp" }],
];

/** Four equal blocks with shape arithmetic and a residual link, and a head with half of all MACs. */
export function transformer({ activation = "Tanh", extra = false } = {}) {
  const block = (i) => {
    const [x, at, settings] = [i ? `sum${i - 1}` : "x", (name) => name + i, { module: `blocks.${i}`, line: 10 + i }];
    return [
      weights(at("w"), [8, 8], (j) => i + j),
      node(at("dense"), "MatMul", [x, at("w")], settings),
      node(at("act"), i === 2 ? activation : "Tanh", [at("dense")], settings),
      node(at("shape"), "Shape", [x], settings),
      node(at("view"), "Reshape", [at("act"), at("shape")], settings),
      node(at("soft"), "Softmax", [at("view")], settings),
      node(at("flip"), "Neg", [at("soft")], settings),
      node(at("sum"), "Add", [x, at("flip")], settings),
    ];
  };
  return model(
    repeated(4, block).flat(),
    extra ? [node("dropped", "Abs", ["sum3"], { module: "head" })] : [],
    weights("table", [8, 32]),
    node("logits", "MatMul", [extra ? "dropped" : "sum3", "table"], { module: "head" }),
    node("y", "Sigmoid", ["logits"], { module: "head" }),
    input("x", ["tokens", 8]),
    output("y"),
  );
}

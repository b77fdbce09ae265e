"""The steps that a model is made of: plain nodes, nodes with graphs, and calls of the model's own functions."""

from __future__ import annotations

import onnx
from onnx import helper

from onnx_models import schemas
from onnx_models.draft import Body, Draft, Value
from onnx_models.nodes import add_node, choose_schema

LOCAL_DOMAIN = "local"
FIRST_OPSET = {"Scan": 9, "SequenceMap": 17}
ELEMENTWISE = ["Abs", "Add", "Erf", "Identity", "Max", "Mul", "Neg", "Relu", "Sigmoid", "Sqrt", "Tanh"]
FLOATS = ["tensor(float)", "tensor(float)", "tensor(float16)", "tensor(double)", "tensor(bfloat16)"]


def add_plain(draft: Draft) -> None:
    add_node(draft, choose_schema(draft))


def add_custom(draft: Draft) -> None:
    draft.add("Unheard", [draft.feed("tensor(float)")], [draft.value("tensor(float)")], domain=LOCAL_DOMAIN)


def make_graph(draft: Draft, inputs: list[Value], passed_on: list[Value]) -> onnx.GraphProto:
    """Takes one step, whose results go unused, and returns copies of `passed_on`."""
    outputs = [draft.value(value.type, value.shape) for value in passed_on]
    with draft.nested() as body:
        add_step(draft)
        for source, output in zip(passed_on, outputs, strict=True):
            draft.add("Identity", [source], [output])
    return helper.make_graph(body.nodes, outputs[0].name, [v.info() for v in inputs], [v.info() for v in outputs])


def add_control_flow(draft: Draft) -> None:
    op = draft.random.choice([op for op in ("If", "Loop", *FIRST_OPSET) if FIRST_OPSET.get(op, 1) <= draft.opsets[""]])
    schema = schemas.in_force(("", op), draft.opsets)
    assert schema
    carried = draft.random.choice([text for text in schema.variables["V"] if text.startswith("tensor")])
    item, flag = draft.value(carried), draft.value("tensor(bool)", [])
    if op == "If":
        branches = {name: make_graph(draft, [], [draft.feed(carried)]) for name in ("then_branch", "else_branch")}
        draft.add(op, [draft.feed(flag.type, [])], [draft.value(carried)], **branches)
    elif op == "Loop":
        body = make_graph(draft, [draft.value("tensor(int64)", []), flag, item], [flag, item])
        inputs: list[Value | None] = [draft.feed("tensor(int64)", []), draft.feed(flag.type, []), draft.feed(carried)]
        draft.add(op, inputs, [draft.value(carried)], body=body)
    else:
        whole, extra = (carried, {"num_scan_inputs": 1}) if op == "Scan" else (f"seq({carried})", {})
        draft.add(op, [draft.feed(whole)], [draft.value(whole)], body=make_graph(draft, [item], [item]), **extra)


def define_function(draft: Draft, body: Body, inputs: list[Value], outputs: list[Value]) -> str:
    name = f"Function{len(draft.functions)}"
    imports = [helper.make_opsetid(*item) for item in draft.opsets.items()]
    ports = [[value.name for value in side] for side in (inputs, outputs)]
    draft.functions.append(helper.make_function(LOCAL_DOMAIN, name, ports[0], ports[1], body.nodes, imports))
    return name


def add_call(draft: Draft) -> None:
    """Wraps any step in a function."""
    first_input, first_weight = len(draft.inputs), len(draft.weights)
    with draft.nested() as body:
        add_step(draft)
    passed = draft.inputs[first_input:] + [Value(weight.name, "") for weight in draft.weights[first_weight:]]
    name = define_function(draft, body, passed, body.results)
    draft.add(name, [*passed], [draft.value(value.type) for value in body.results], domain=LOCAL_DOMAIN)


def add_generic_calls(draft: Draft) -> None:
    """Calls one function several times, with types that may differ."""
    first = last = draft.value("")
    with draft.nested() as body:
        for op in draft.random.sample(ELEMENTWISE, 2):
            result = draft.value("")
            draft.add(op, [last] * len(schemas.all_versions()["", op][-1].inputs), [result])
            last = result
    name = define_function(draft, body, [first], [last])
    for type_text in draft.random.sample(FLOATS, 2):
        draft.add(name, [draft.feed(type_text)], [draft.value(type_text)], domain=LOCAL_DOMAIN)


def add_step(draft: Draft) -> None:
    steps = {add_plain: 91, add_control_flow: 4, add_call: 3, add_generic_calls: 1.5, add_custom: 0.5}
    draft.random.choices(list(steps), list(steps.values()))[0](draft)

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { DOUBLE, FLOAT, chain, intOption, repeated, tangent, transformer } from "./models.mjs";
import { BACKEND, view } from "./viewer.mjs";

test("the first view has the modules, with repeats as such and shapes folded", async (t) => {
  const viewer = await view(t, transformer());
  await viewer.find(".repeat.open", "blocks ×4");
  await viewer.count(".scope:not(.open)", 5);
  await viewer.count(".node", 0);

  const top = () => viewer.page.$eval(".box[aria-selected]", (box) => Math.round(box.getBoundingClientRect().top));
  await viewer.click(".scope:not(.open)", "blocks.1");
  await viewer.selected("blocks.1");
  const before = await top();
  await viewer.press("Enter");
  await viewer.count(".node", 6);
  assert.ok(Math.abs((await top()) - before) <= 1, "a group stays in its place as it opens");

  await viewer.click("#all");
  await viewer.find(".node", "Shape");
  await viewer.click("#all");
  await viewer.count(".node", 6);
  await viewer.search("shape3");
  await viewer.selected("Shape");

  await viewer.click("#close-all");
  await viewer.count(".open", 0);
  await viewer.find(".repeat", "×4");
});

test("scopes and neighbourhoods open by keyboard and mouse", async (t) => {
  const viewer = await view(t, chain(tangent(FLOAT)));
  await viewer.page.focus("#canvas");
  await viewer.press("ArrowDown", "ArrowDown");
  await viewer.find("#panel h2", "Add");
  await viewer.find("#panel .histogram + .pair", "mean 2.94");
  await viewer.press("ArrowDown");
  await viewer.click("#panel button", "Show only this");
  await viewer.find("#trail b", "body");
  await viewer.find(".outside", "shift");
  await viewer.back();
  await viewer.find(".input");

  await viewer.search("0:40");
  await viewer.find("#panel h2", "0:40");
  await viewer.click("#panel button", "Show neighbourhood");
  await viewer.count(".box", 5);
});

test("the conclusion says what splits the model and what to mend first", async (t) => {
  const layers = [
    ["a", "Relu"],
    ["odd", "Softsign", { module: "middle" }],
    ["b", "Relu"],
  ];
  const viewer = await view(t, chain(layers), { options: ["--backend", "onnxruntime-webgpu@1.32"] });
  await viewer.find("#summary .card", "It takes 2 of 3 nodes, in 2 partitions");
  await viewer.find("#summary .item", "Mending 1 Softsign would move 1 node to the backend, and leave 1 partition.");
  const splitters = await viewer.find("#summary section", "Layers that split");
  await (await splitters.$("button")).click();
  await viewer.selected("Softsign");
  await viewer.find("#panel .card", "It splits a partition in two");
  await viewer.pick("#colors", "partitions");
  await viewer.find(".node", "partition 1");
  await viewer.assertAccessible();
});

test("every refusal can be listed", async (t) => {
  const layers = [...tangent(DOUBLE), ...repeated(20, (i) => [`tan_${i}`, "Tan"])];
  const viewer = await view(t, chain(layers), { options: ["--backend", BACKEND] });
  await viewer.click("#summary .card button.more");
  await viewer.count("#summary .card .row", 21);
  await viewer.click("#summary .row", "0:102");
  await viewer.selected("tan_19");
});

test("the rewritten graph has the runtime's nodes, and leads back to the file's", async (t) => {
  const layers = [
    ["copy", "Identity"],
    ["y", "Relu"],
  ];
  const viewer = await view(t, chain(layers), { options: ["--backend", BACKEND] });
  await viewer.count(".node", 2);
  await viewer.pick("#form", "rewritten");
  await viewer.count(".node", 1);
  await viewer.click(".node.supported", "0:0 Relu");
  await viewer.find("#panel .mono", "onnx.Relu(X: %0)");
  await viewer.click("#panel .row", "Relu0:1");
  await viewer.selected("Relu");
  await viewer.shows("#form", "");
});

test("a signature is shown alone, and a search crosses to another", async (t) => {
  const viewer = await view(t, readFileSync(new URL("signatures.tflite", import.meta.url)));
  await viewer.pick("#signature", "prefill");
  await viewer.find(".node", "TANH");
  await viewer.count(".node", 2);
  await viewer.count(".graph", 0);
  await viewer.pick("#signature", "decode");
  await viewer.find(".node", "LOGISTIC");
  await viewer.find("#panel", "float32[1,1]");
  await viewer.search("op:TANH");
  await viewer.selected("TANH");
  await viewer.shows("#signature", "prefill");
});

test("costs colour and rank, at the sizes that are set in the page", async (t) => {
  const files = { "trace.csv": "dense1,300\nlogits,100\n" };
  const viewer = await view(t, transformer(), { options: ["--trace", "trace.csv"], files });
  await viewer.shows("#colors", "time");
  await viewer.find(".scope", "blocks.1 (75%)");
  await viewer.find("#summary .row", "0.300 ms");

  await viewer.pick("#colors", "macs");
  await viewer.find("#summary .large", "512*tokens");
  await viewer.find(".scope", "head (50%)");
  await viewer.pick("#colors", "activations");
  await viewer.find("#summary .card", "Why activations are unknown");
  await viewer.find(".scope", "head (unknown)");
  await viewer.assertAccessible();

  await viewer.page.type("#summary input[name=tokens]", "10");
  await viewer.press("Enter");
  await viewer.find("#summary .row", "2.6 kB");
  await viewer.find("#panel dd", "5,120");
  await viewer.find(".input", "float32[10,8]");
  await viewer.pick("#colors", "parameters");
  await viewer.click("#summary .row", "head50.0%256");
  await viewer.selected("logits");
});

test("a baseline's differences are on the graph", async (t) => {
  const files = { "old.onnx": transformer({ extra: true }) };
  const viewer = await view(t, transformer({ activation: "Relu" }), { options: ["--baseline", "old.onnx"], files });
  await viewer.find(".scope.changed", "blocks.2 (1 changed)");
  await viewer.find(".scope", "1 removed");
  await viewer.click("#summary .row", "act2");
  await viewer.find(".node.changed[aria-selected]", "Relu");
  await viewer.find("#panel .card del", "Tanh");
  await viewer.click("#theme");
  await viewer.assertAccessible();

  await viewer.click("#summary .row", "dropped");
  await viewer.find(".node.removed[aria-selected]", "Abs");
  await viewer.shows("#form", "baseline");
  await viewer.back();
  await viewer.selected("Relu");
});

test("with a source, a node shows the nodes and the Python line that it came from", async (t) => {
  const layers = (settings) => [
    ["shift", "Add", settings(7)],
    ["half", "Cast", { ...settings(8), options: [intOption("to", DOUBLE)] }],
  ];
  const files = { "source.onnx": chain(layers((line) => ({ module: "stem", line }))) };
  const viewer = await view(t, chain(layers(() => ({}))), { options: ["--source", "source.onnx"], files });
  await viewer.click(".node", "half");
  await viewer.find("#panel .origin", "half (Cast 0:1)");
  await viewer.find("#panel .line", "net.py:8");
});

test("names stay text", async (t) => {
  const name = '<img src=x onerror="1">\x1b\u202e\ufffe';
  const layers = [
    [name, "<i>op</i>", { module: "<u>m</u>" }],
    ["next", "Relu", { module: "<u>m</u>" }],
  ];
  const viewer = await view(t, chain(layers), { options: ["--backend", BACKEND] });
  await viewer.search("<img");
  await viewer.find("#results", '<img src=x onerror="1">\\u001b\\u202e');
  await viewer.find("#panel h2", "<i>op</i>");
  await viewer.find("#summary", "<i>op</i>");
  await viewer.find("#canvas text", "<u>m</u>");
  await viewer.count("i, u, img[src=x]", 0);
});

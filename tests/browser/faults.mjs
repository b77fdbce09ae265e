// Navigation, long lists, and files that change under the page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { FLOAT, chain, graphOption, input, intOption, model, node, output, repeated } from "./models.mjs";
import { tangent, transformer, weights } from "./models.mjs";
import { BACKEND, view } from "./viewer.mjs";

const BOOL = 9;

test("Back returns from a search result, a user and a body, which links to its caller", async (t) => {
  const branch = (name) => graphOption(name, [node(`${name}_y`, "Neg", ["a"]), output(`${name}_y`)]);
  const options = [branch("then_branch"), branch("else_branch")];
  const nodes = [node("a", "Abs", ["x"]), node("b", "Exp", ["a"]), node("choose", "If", ["flag"], { options })];
  const viewer = await view(t, model(nodes, input("x", [4]), input("flag", [], BOOL), output("b"), output("choose")));
  await viewer.click(".node", "Abs");
  await viewer.click("#panel .consumers .row", "Exp");
  await viewer.selected("Exp");
  await viewer.search("choose");
  await viewer.find("#panel h2", "If");
  await (await (await viewer.find("#panel section", "Runs")).$("button")).click();
  await viewer.find("#panel section", "Run byIf0:2");
  for (const op of ["If", "Exp", "Abs"]) {
    await viewer.back();
    await viewer.selected(op);
  }
});

test("another model in the file's place is drawn, also one of another format", async (t) => {
  const viewer = await view(t, chain(tangent(FLOAT)), { options: ["--backend", BACKEND], hash: "select=0:80" });
  await viewer.selected("relu_79");
  viewer.write(chain([["only", "Abs"]]));
  await viewer.find("#notice", "“relu_79” is gone");
  assert.ok(await (await viewer.find(".node", "only")).isIntersectingViewport());

  viewer.write(readFileSync(new URL("signatures.tflite", import.meta.url)));
  await viewer.find("#about", "tflite");
  await viewer.find(".node", "float32[1,");
  await viewer.find("#notice", "No verdicts");
  await viewer.shows("#backend", "");
});

test("an export keeps a neighbourhood on its node, and says when that is gone", async (t) => {
  const layers = repeated(9, (i) => [`n${i}`, "Relu"]);
  const viewer = await view(t, chain(layers), { hash: "select=0:4&around=0:3" });
  await viewer.remembered("n4");
  viewer.write(chain([["new", "Abs"], ...layers.filter(([name]) => name !== "n4")]));
  await viewer.find("#notice", "“n4” is gone");
  await viewer.find("#trail", "Around 0:4");
  await viewer.find(".box:has(.center)", "n3");
  await viewer.count(".box[aria-selected]", 0);
});

test("a link to a missing node says so", async (t) => {
  const viewer = await view(t, transformer(), { hash: "select=0:999" });
  await viewer.find("#notice", "The model has no 0:999");
});

test("search puts the exact name first, lists all, and finds inputs, outputs and weights", async (t) => {
  const layers = [...repeated(120, (i) => [`/b${i}/Mul`, "Relu"]), ["/Mul", "LeakyRelu"], ["last", "Add"]];
  const viewer = await view(t, chain(layers));
  await viewer.search("/Mul");
  await viewer.selected("LeakyRelu");
  for (const rows of [101, 121]) {
    await viewer.click("#results button.more");
    await viewer.until((rows) => document.querySelectorAll("#results .row").length >= rows, rows);
  }
  await viewer.search("x");
  await viewer.find(".input[aria-selected]");
  await viewer.search("bias");
  await viewer.selected("Add");
  await viewer.click("#results .row", "constant");
  await viewer.search("last");
  await viewer.click("#results .row", "output");
  await viewer.find(".output[aria-selected]");

  await viewer.page.focus("#search");
  await viewer.press("Escape");
  await viewer.until(() => document.querySelector("#summary").checkVisibility());
  await (
    await viewer.until(() => [...document.querySelectorAll("#summary .row")].find((it) => it.textContent === "Relu120"))
  ).click();
  await viewer.click("#results button.more");
  await viewer.click("#results button.more:not([disabled])");
  await viewer.count("#results .row", 120);
  assert.doesNotMatch(await viewer.page.$eval("#results", (results) => results.textContent), /Leaky/);
});

test("all outputs and users are listed, and constants are exact", async (t) => {
  const parts = repeated(6, (i) => `part${i}`);
  const users = repeated(50, (i) => node(`user${i}`, "Add", ["part5", i ? "few" : "filled"]));
  const split = node("split", "Split", ["x"], { outputs: parts, options: [intOption("num_outputs", 6)] });
  const constants = [weights("filled", [16], () => 12345), weights("few", [1], () => 0.123456)];
  const viewer = await view(t, model(split, users, constants, input("x", [96]), output("user0")), {
    hash: "select=0:0",
  });
  await viewer.count("#panel .consumers", 6);
  await viewer.click("#panel .consumers button.more");
  await viewer.count("#panel .consumers .row", 50);
  await viewer.click("#panel .row", "user0");
  await viewer.find("#panel .mono", "all 12345");
  await viewer.search("user1");
  await viewer.find("#panel .mono", "[0.123456]");
});

test("the backend's picker and the theme agree with the page after Back and a reload", async (t) => {
  const viewer = await view(t, transformer(), { options: ["--backend", "onnxruntime-cpu"] });
  const newest = await viewer.page.$eval("#backend", (picker) => picker.value);
  assert.match(newest, /^onnxruntime-cpu@/);
  await viewer.pick("#backend", BACKEND);
  await viewer.back();
  await viewer.shows("#backend", newest);
  await viewer.pick("#backend", "");
  await viewer.click("#theme");
  const theme = await viewer.page.evaluate(() => document.documentElement.dataset.theme);
  await viewer.page.reload();
  await viewer.drawn();
  await viewer.shows("#backend", "");
  await viewer.count(".supported", 0);
  await viewer.find(`html[data-theme="${theme}"]`);
});

test("in a narrow window the columns fold, and fingers zoom", async (t) => {
  const viewer = await view(t, transformer(), { width: 480 });
  const widthOf = (selector) => viewer.page.$eval(selector, (element) => element.getBoundingClientRect().width);
  assert.deepEqual([await widthOf("#canvas"), await widthOf("#panel"), await widthOf("#sidebar")], [480, 0, 0]);

  const before = await widthOf("#canvas > svg");
  const input = await viewer.page.createCDPSession();
  const fingers = (apart) => [
    { x: 240 - apart, y: 300, id: 0 },
    { x: 240 + apart, y: 300, id: 1 },
  ];
  for (const [type, touchPoints] of [
    ["touchStart", fingers(80)],
    ["touchMove", fingers(40)],
    ["touchEnd", []],
  ]) {
    await input.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  await viewer.until(
    (width) => Math.abs(document.querySelector("#canvas > svg").getBoundingClientRect().width - width) < 2,
    before / 2,
  );

  await viewer.click(".scope", "head");
  await viewer.find("#panel h2", "head");
  assert.equal(await widthOf("#panel"), 480);
  await viewer.assertAccessible();
  await viewer.click("footer button", "Search");
  assert.deepEqual([await widthOf("#panel"), await widthOf("#sidebar")], [0, 480]);
});

test("the canvas is a few Tabs away, and texts keep apart in a wide font", async (t) => {
  const viewer = await view(t, chain([["n", "Reciprocal"]]));
  await viewer.press("Tab", "Tab", "Tab", "Tab");
  await viewer.find("#canvas:focus");
  const gap = await viewer.page.$eval(".node", (box) => {
    box.setAttribute("font-family", "monospace");
    box.setAttribute("letter-spacing", "4");
    const [op, type] = [...box.querySelectorAll("text")].map((text) => text.getBoundingClientRect());
    return type.left - op.right;
  });
  assert.ok(gap > 0, `the gap is ${gap}`);
});

// What most sessions do, in each browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { DOUBLE, FLOAT, chain, tangent } from "./models.mjs";
import { BACKEND, view } from "./viewer.mjs";

for (const browser of ["chromium", "firefox"]) {
  test(`${browser} finds a refused node, goes back, and follows an export`, async (t) => {
    const viewer = await view(t, chain(tangent(DOUBLE)), { browser });
    await viewer.pick("#backend", BACKEND);
    await viewer.find("#summary .card.unsupported", "Does not run");
    await viewer.find(".group.unsupported", "1 refused");
    await viewer.count(".node.unsupported", 0);

    await viewer.search("wobb");
    await viewer.selected("Tan");
    await viewer.find("#panel .card.unsupported", "float64");
    await viewer.find("#panel section", "recorded · head.warp");
    assert.match(await viewer.page.evaluate(() => location.hash), /select=0:82/);

    await viewer.click("#panel button", "from 0:81");
    await viewer.selected("Cast");
    await viewer.back();
    await viewer.selected("Tan");
    await viewer.remembered("wobble");

    viewer.write(chain([["first", "Abs", { module: "stem" }], ...tangent(FLOAT)]));
    await viewer.find(".node.supported[aria-selected]", "0:83 Tan");
    await viewer.count(".unsupported", 0);

    await viewer.page.reload();
    await viewer.find(".node.supported[aria-selected]", "0:83 Tan");
    await (await (await viewer.find(".open", "head.warp")).$(".toggle")).click();
    await viewer.find(".scope[aria-selected]:not(.open)", "head.warp");
  });
}

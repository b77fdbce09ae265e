// Starts `oplens view` and uses its page as a person would.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

const require = createRequire(import.meta.url); // Unlike `import`, it looks in NODE_PATH.
const puppeteer = require("puppeteer-core");

export const BACKEND = "onnxruntime-cpu@1.26";
const PATIENCE_MS = 30_000;

const onPath = (...names) =>
  execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join("||")], { encoding: "utf8" }).trim();

const LAUNCHES = {
  chromium: () => ({
    executablePath: onPath("chromium"),
    // Chromium does not start as root with its sandbox.
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      ...(process.getuid() ? [] : ["--no-sandbox"]),
    ],
  }),
  firefox: () => ({ browser: "firefox", executablePath: onPath("firefox-esr", "firefox"), timeout: 4 * PATIENCE_MS }),
};

const browsers = {};
after(() => Promise.all(Object.values(browsers).map(async ({ browser }) => browser.close())));

/** One tab serves all tests, since a new one costs a process. */
async function tabOf(name) {
  if (!browsers[name]) {
    const browser = await puppeteer.launch(LAUNCHES[name]());
    browsers[name] = { browser, page: await browser.newPage() };
    browsers[name].page.setDefaultTimeout(PATIENCE_MS);
  }
  return browsers[name].page;
}

class Viewer {
  constructor(page, folder) {
    this.page = page;
    this.folder = folder;
  }

  /** At one stroke, as an exporter should. */
  write(bytes, name = "net.onnx") {
    writeFileSync(join(this.folder, "part"), bytes);
    renameSync(join(this.folder, "part"), join(this.folder, name));
  }

  /** Waits for a function in the page to return something. */
  until(test, ...values) {
    return this.page.waitForFunction(test, { polling: 30 }, ...values).catch((cause) => {
      throw new Error(`Never: ${test} with ${JSON.stringify(values)}`, { cause });
    });
  }

  find(selector, text = "") {
    const first = (selector, text) =>
      [...document.querySelectorAll(selector)].find((it) => it.textContent.includes(text));
    return this.until(first, selector, text);
  }

  count(selector, count) {
    return this.until((selector, count) => document.querySelectorAll(selector).length === count, selector, count);
  }

  drawn() {
    return this.find('#canvas[aria-busy="false"] .box');
  }

  /** Waits until a box with this text is selected, and in the window. */
  selected(text) {
    return this.until((text) => {
      const box = document.querySelector('#canvas[aria-busy="false"] .box[aria-selected]');
      const { top, bottom } = box?.getBoundingClientRect() ?? {};
      return box?.textContent.includes(text) && bottom > 0 && top < innerHeight;
    }, text);
  }

  async click(selector, text) {
    await (await this.find(selector, text)).click();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async search(text) {
    await this.page.focus("#canvas");
    await this.press("/");
    await this.page.keyboard.type(text);
    await this.press("Enter");
  }

  pick(picker, value) {
    return this.page.select(picker, value);
  }

  shows(picker, value) {
    return this.until(
      (picker, value) => {
        const { selectedIndex, options } = document.querySelector(picker);
        return options[selectedIndex]?.value === value;
      },
      picker,
      value,
    );
  }

  back() {
    return this.page.evaluate(() => history.back());
  }

  /** The page notes a selection's name a moment after it is made. */
  remembered(name) {
    return this.until((name) => Object.values(history.state ?? {}).includes(name), name);
  }

  async assertAccessible() {
    await this.page.evaluate(require("axe-core").source);
    const { violations } = await this.page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      [],
    );
  }
}

/**
 * Opens a model for the length of a test, which fails on a script error or a breach of the content security policy.
 * `files` are written beside it, for `options` to name.
 */
export async function view(
  test,
  bytes,
  { options = [], files = {}, hash = "", browser = "chromium", width = 1400 } = {},
) {
  const page = await tabOf(browser);
  const viewer = new Viewer(page, mkdtempSync(join(tmpdir(), "oplens-")));
  for (const [name, contents] of Object.entries({ "net.onnx": bytes, ...files })) viewer.write(contents, name);
  const command = ["view", "net.onnx", "--no-browser", "--json", ...options];
  const child = spawn(process.env.OPLENS, command, { cwd: viewer.folder, stdio: ["ignore", "pipe", "inherit"] });

  const problems = [];
  page.removeAllListeners("pageerror").on("pageerror", ({ message }) => problems.push(message));
  page
    .removeAllListeners("console")
    .on("console", (entry) => /Content.Security/i.test(entry.text()) && problems.push(entry.text()));
  test.after(async () => {
    const seen = [...problems];
    await page.goto("about:blank");
    child.kill();
    rmSync(viewer.folder, { recursive: true });
    assert.deepEqual(seen, []);
  });

  const lines = createInterface(child.stdout);
  const [line] = await Promise.race([once(lines, "line"), once(lines, "close")]);
  await page.setViewport({ width, height: 900 });
  await page.goto(`${JSON.parse(line).url}#${hash}`);
  await viewer.drawn();
  return viewer;
}

// browser.mjs SERVER TOKEN ORIGIN...: calls the API from a page of each origin, then opens a link to the viewer.

import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

const puppeteer = createRequire(import.meta.url)("puppeteer-core"); // Unlike `import`, it looks in NODE_PATH.
const [server, token, ...origins] = process.argv.slice(2);

function addressOfNode(url, token) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
  return fetch(url, { method: "POST", headers, body: JSON.stringify({ model: "net.tflite", node: "0:3" }) })
    .then((response) => response.json())
    .then((node) => node.address, () => "refused");
}

const browser = await puppeteer.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  // Chromium does not start as root with its sandbox.
  args: ["--disable-gpu", "--disable-quic", "--disable-component-update", ...(process.getuid() ? [] : ["--no-sandbox"])],
  timeout: 120_000,
});
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  const seen = {};
  for (const origin of origins) {
    await page.goto(origin);
    seen[origin] = await page.evaluate(addressOfNode, `${server}/oplens.v1.InspectorService/GetNode`, token);
  }
  page.on("dialog", (dialog) => {
    seen.asked = dialog.message();
    dialog.accept(token);
  });
  await page.goto(`${server}/?model=net.onnx&backend=onnxruntime-cpu`);
  await page.waitForFunction(() => document.querySelector("#canvas").textContent.includes("MatMul"));
  console.log(JSON.stringify(seen));
} finally {
  await browser.close();
}

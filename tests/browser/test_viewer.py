"""Uses `oplens view` in headless Chromium, as a person would."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.support.wire import field

BACKEND = "onnxruntime-cpu@1.26"
FLOAT, DOUBLE = 1, 11


def chain(layers):
    """An ONNX model. Each layer is a node's name, op, PyTorch module and further fields; Add has 16 weights."""
    graph, last = b"", "x"
    for name, op, module, more in layers:
        inputs = field(1, last) + (field(1, "bias") if op == "Add" else b"")
        origin = field(1, "pkg.torch.onnx.name_scopes") + field(2, f"['', '{module}', '{op.lower()}']")
        graph += field(1, inputs + field(2, name) + field(3, name) + field(4, op) + field(9, origin) + more)
        last = name
    weights = b"".join(bytes([0, 0, 8 * i, 0x40]) for i in range(16))  # From 2 to 3.875.
    graph += field(5, field(1, 16) + field(2, FLOAT) + field(8, "bias") + field(9, weights))
    vector = field(2, field(1, field(1, FLOAT) + field(2, field(1, field(1, 16)))))
    graph += field(11, field(1, "x") + vector) + field(12, field(1, last))
    return field(1, 10) + field(7, graph) + field(8, field(2, 20))


def net(element):
    """ONNX Runtime has Tan for float, and not for double. There are too many nodes to show at first."""
    filler = [(f"relu_{i}", "Relu", "body", b"") for i in range(80)]
    cast = ("widen", "Cast", "head.warp", field(5, field(1, "to") + field(3, element) + field(20, 2)))
    return [("shift", "Add", "stem", b""), *filler, cast, ("wobble", "Tan", "head.warp", b"")]


class ViewerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
        for flag in [*flags.split(), "disable-sync", "disable-dev-shm-usage", "window-size=1400,900"]:
            options.add_argument(f"--{flag}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def view(self, layers, *options):
        self.model = Path(self.enterContext(tempfile.TemporaryDirectory())) / "net.onnx"
        self.model.write_bytes(chain(layers))
        command = [os.environ["OPLENS"], "view", self.model, "--no-browser", "--json", *options]
        viewer = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.addCleanup(viewer.terminate)
        self.addCleanup(self.leave)
        self.browser.get(json.loads(viewer.stdout.readline())["url"])
        self.wait_for(".box")

    def leave(self):
        """Fails on a script error or a breach of the content security policy."""
        self.browser.get("about:blank")
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def wait_until(self, condition, what=""):
        wait = WebDriverWait(self.browser, 30, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), what)

    def wait_for(self, selector, text=""):
        def found():
            return next((item for item in self.all(selector) if text in item.get_attribute("textContent")), None)

        return self.wait_until(found, f"no {selector} with {text!r}")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def test_finds_a_refused_node_and_follows_an_export(self):
        self.view(net(DOUBLE))
        Select(self.wait_for("#backend")).select_by_value(BACKEND)
        self.wait_for("#summary .card.unsupported", "Does not run")
        self.wait_for("#summary .card.unsupported", "wobble")
        self.wait_for(".group.unsupported", "1 refused")
        self.assertEqual(self.all(".node.unsupported"), [])

        self.press("/", "wobb", Keys.ENTER)
        self.wait_for(".node.unsupported[aria-selected]", "Tan")
        self.wait_for("#panel .card.unsupported", "float64")
        self.wait_for("#panel section", "recorded · head.warp")
        self.assertIn("select=0:82", self.browser.current_url)

        self.model.write_bytes(chain([("first", "Abs", "stem", b""), *net(FLOAT)]))
        self.wait_for(".node.supported[aria-selected]", "Tan")
        self.wait_for("#panel .card.supported")
        self.assertIn("select=0:83", self.browser.current_url)
        self.wait_until(lambda: not self.all(".unsupported"))

        self.browser.refresh()
        self.wait_for(".node.supported[aria-selected]", "Tan")

    def test_opens_scopes_by_keyboard_and_mouse(self):
        self.view(net(FLOAT))
        self.browser.execute_script("document.getElementById('canvas').focus()")
        self.press(Keys.DOWN, Keys.DOWN)
        self.wait_for("#panel h2", "Add")
        self.wait_for("#panel .histogram + .pair", "mean 2.94")
        self.press(Keys.DOWN, Keys.ENTER)
        self.wait_for(".open[aria-selected]", "body")
        self.wait_for(".open .toggle").click()
        self.wait_until(lambda: not self.all(".open"))

        self.wait_for("#panel button", "Show only this").click()
        self.wait_for("#trail b", "body")
        self.wait_for(".outside", "shift")
        self.browser.back()
        self.wait_for(".input")

        self.press("/", "0:40", Keys.ENTER)
        self.wait_for("#panel h2", "0:40")
        self.wait_for("#panel button", "Show neighbourhood").click()
        self.wait_until(lambda: len(self.all(".box")) == 5)

    def test_lists_every_refusal(self):
        self.view([*net(DOUBLE), *((f"tan_{i}", "Tan", "tail", b"") for i in range(20))], "--backend", BACKEND)
        self.wait_for("#summary button", "Show more").click()
        self.wait_until(lambda: len(self.all("#summary .card .row")) == 21)
        self.wait_for("#summary .row", "tan_19").click()
        self.wait_for(".node.unsupported[aria-selected]", "tan_19")

    def test_names_stay_text(self):
        name = '<img src=x onerror="1">\x1b\u202e'
        self.view([(name, "<i>op</i>", "<u>m</u>", b""), ("next", "Relu", "<u>m</u>", b"")], "--backend", BACKEND)
        self.press("/", "<img", Keys.ENTER)
        self.wait_for("#results", '<img src=x onerror="1">\\u001b\\u202e')
        self.wait_for("#panel h2", "<i>op</i>")
        self.wait_for("#summary", "<i>op</i>")
        self.wait_for("#canvas text", "<u>m</u>")
        self.assertEqual(self.all("i, u, img[src=x]"), [])


if __name__ == "__main__":
    unittest.main()

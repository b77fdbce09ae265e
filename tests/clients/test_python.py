"""The Python client."""

import gc
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import oplens

from tests.clients.case import READER, TFLITE, WRITER, Case, layers, model, node, without_a_kernel

ORT = "onnxruntime-cpu@1.26"


class PythonTest(Case):
    def test_answers_are_typed(self):
        net = oplens.open(self.write("net.onnx", layers(2)))
        first = next(net.nodes())
        self.assertEqual(net.node(first.address).name, "y0")
        self.assertEqual(
            (first.outputs[0].type_info.dims, first.outputs[0].type_info.dim_names), ([-1, 256], ["batch", ""])
        )
        self.assertEqual(net.info().file_bytes, len(layers(2)))
        self.assertEqual(net.tensor("w0").element_count, 65536)
        self.assertEqual([layer.parameters for layer in net.layers("parameters")], [65536] * 2)
        self.assertEqual([origin.address for origin in net.origins()], ["0:0", "0:1"])
        self.assertTrue(net.requirements().json)
        self.assertTrue(net.diff(self.write("old.onnx", layers(2, first=5))).summary.different)

    def test_input_shapes_hold_for_every_question(self):
        path = self.write("net.onnx", layers(1))
        net = oplens.open(path, input_shapes={"x": (4, 256)})
        self.assertEqual(net.node("0:0").outputs[0].type, "float32[4,256]")
        self.assertEqual(len(list(net.origins())), 1)
        self.assertEqual(net.tensor("w0").element_count, 65536)
        self.assertFalse(net.diff(path).summary.different)

    def test_lists_span_pages_and_outlive_their_model(self):
        graph = b"".join(node("Abs", [f"y{i - 1}" if i else "x"], f"y{i}") for i in range(2500))
        nodes = oplens.open(model(graph, "y2499")).nodes()
        gc.collect()
        self.assertIn("0:9 ", repr(nodes))
        self.assertEqual([item.index for item in nodes], list(range(2500)))

    def test_errors_have_the_sentence_and_a_reason(self):
        net = oplens.open(TFLITE)
        for ask, kind, reason, words in [
            (lambda: oplens.open(self.folder / "none.onnx"), oplens.NotFound, "MODEL_NOT_FOUND", "none.onnx: no such"),
            (lambda: oplens.open(b"some notes"), oplens.InvalidArgument, "MODEL_INVALID", "not a model"),
            (lambda: net.node("0:999"), oplens.NotFound, "NOT_IN_MODEL", "0:999"),
            (lambda: net.support("xnpack"), oplens.NotFound, "BACKEND_NOT_FOUND", "xnnpack"),
            (lambda: net.support(self.write("p.json", "{")), oplens.InvalidArgument, "PROFILE_INVALID", "p.json"),
            (lambda: net.check(policy=self.write("q.json", "[]")), oplens.InvalidArgument, "POLICY_INVALID", "q.json"),
            (lambda: net.call("ListNodes", page_token="x"), oplens.InvalidArgument, "PAGE_TOKEN_INVALID", "token"),
            (lambda: net.call("GetNode", nod="0:0"), oplens.InvalidArgument, "REQUEST_INVALID", "nod"),
        ]:
            with self.subTest(reason), self.assertRaisesRegex(kind, words) as raised:
                ask()
            self.assertEqual(raised.exception.reason, reason)

    def test_a_model_that_does_not_run_fails_any_assertion(self):
        net = oplens.open(without_a_kernel("<b>\x1b"))
        self.assertFalse(net.support(ORT))
        self.assertFalse(net.check(ORT))
        with self.assertRaisesRegex(AssertionError, r"0:0 Tan: .*<b>\\x1b"):
            net.assert_runs_on(ORT)
        for shown in (net.nodes()._repr_html_(), net.node("0:0")._repr_html_(), net._repr_svg_()):
            self.assertNotIn("<b>", shown)
            self.assertIn("Tan", "".join(ElementTree.fromstring(shown).itertext()))
        good = oplens.open(layers(1))
        self.assertTrue(good.support(ORT) and good.check(ORT))

    def test_it_follows_the_file(self):
        path = self.write("net.onnx", layers(1))
        net = oplens.open(path)
        changes = net.watch()
        version = next(changes).version
        self.write("new.onnx", layers(2)).replace(path)
        self.assertNotEqual(next(changes).version, version)
        changes.close()
        self.assertEqual(net.info().node_count, 2)

    def test_threads_and_forks_get_their_own_answers(self):
        net = oplens.open(TFLITE)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(lambda i: net.node(f"0:{i}").index, range(40))), list(range(40)))
        self.assertEqual(threading.active_count(), 1)
        if (child := os.fork()) == 0:
            os._exit(net.node("0:7").index)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 7)
        self.assertEqual(net.node("0:8").index, 8)

    def test_a_shared_server(self):
        address = self.serve().address
        writer, reader = oplens.connect(address, token=WRITER), oplens.connect(address, token=READER)
        digest = writer.push(layers(1), "net/main").digest
        self.assertEqual([(item.name, item.digest) for item in reader.models()], [("net/main", digest)])
        self.assertEqual(reader.open("net/main").info().node_count, 1)
        for ask, reason in [
            (lambda: reader.remove("net/main"), "READ_ONLY"),
            (lambda: reader.open("net/main").tensor("w0"), "WEIGHTS_FORBIDDEN"),
            (lambda: oplens.connect(address).open("net/main"), "CREDENTIALS_INVALID"),
        ]:
            with self.assertRaises(oplens.PermissionDenied) as raised:
                ask()
            self.assertEqual(raised.exception.reason, reason)
        with self.assertRaisesRegex(oplens.Error, "none.pem"):
            oplens.connect(address, tls_ca=self.folder / "none.pem").open("net/main")

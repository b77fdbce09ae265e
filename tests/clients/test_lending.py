"""What a question about a local file sends to a server."""

import contextlib
import gzip
import io
import json
import os
import socket
import socketserver
import threading
import zipfile

import oplens

from tests.clients.case import READER, TFLITE, WEIGHTS, WRITER, Case, layers, quantized, weights, without_a_kernel
from tests.support.programs import wait_for

ORT = ("--backend", "onnxruntime-cpu@1.26")


class Tap(socketserver.ThreadingTCPServer):
    """Passes connections on to the server, and keeps what the clients send."""

    daemon_threads = True

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), None)
        host, port = server.split(":")
        self.target, self.sent = (host, int(port)), bytearray()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, client, _):
        def copy(source, sink, kept):
            with contextlib.suppress(OSError):
                while data := source.recv(1 << 16):
                    kept += data
                    sink.sendall(data)
            with contextlib.suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

        with socket.create_connection(self.target) as server:
            threading.Thread(target=copy, args=[server, client, bytearray()], daemon=True).start()
            copy(client, server, self.sent)


class LendingTest(Case):
    def setUp(self):
        super().setUp()
        profile = {"name": "house", "formats": ["onnx"], "ops": ["MatMul"]}
        self.server = self.serve(
            "--profiles", self.write("profiles/house.json", json.dumps(profile), self.private).parent
        )
        self.tap = self.enterContext(Tap(self.server.address))
        self.addCleanup(self.tap.shutdown)

    def ask(self, *arguments, token=READER, **options):
        return self.oplens(
            *arguments, "--server", self.tap.address, env={**os.environ, "OPLENS_TOKEN": token}, **options
        )

    def assert_sent_none_of(self, secret):
        pieces = {
            secret[start : start + 8] for start in [*range(64), *range(64, len(secret) - 7, 509), len(secret) - 8]
        }
        self.assertEqual([piece for piece in pieces if piece in self.tap.sent], [])

    def test_a_verdict_sends_no_weights_and_leaves_nothing(self):
        size = self.write("net.onnx", layers(8)).stat().st_size
        remote = self.ask("support", "net.onnx", *ORT, "--json")
        self.assertEqual(remote.stdout, self.oplens("support", "net.onnx", *ORT, "--json").stdout)
        self.assertRegex(remote.stderr, r"^oplens: sending .* without its weights; the server keeps nothing\n$")
        self.assertLess(len(self.tap.sent), size / 100)
        self.assertIn("Runs", self.ask("support", "net.onnx", "--backend", "house").stdout)
        for layer in range(8):
            self.assert_sent_none_of(weights(layer))
        wait_for(lambda: self.server.metric("watches") == 0, "the loans to end")
        self.assertEqual([self.server.metric(name) for name in ("lent_bytes", "store_bytes", "cache_models")], [0] * 3)

    def test_every_answer_is_the_local_one(self):
        self.write("net.tflite", TFLITE)
        self.write("q.onnx", quantized())
        questions = [[command, name] for command in ("info", "nodes", "layers") for name in ("net.tflite", "q.onnx")]
        questions += [["support", "net.tflite"], ["requires", "net.tflite"], ["support", "q.onnx", *ORT]]
        for question in questions:
            with self.subTest(question):
                self.assertEqual(self.ask(*question, "--json").stdout, self.oplens(*question, "--json").stdout)
        self.assert_sent_none_of(weights(0)[: 256 * 256])

    def test_this_machine_answers_what_needs_weights(self):
        self.write("a.onnx", layers(1))
        self.write("b.onnx", layers(1, first=1))
        self.write("c.onnx.gz", gzip.compress(layers(1)))
        for question, status in [
            (["tensor", "a.onnx", "w0"], 0),
            (["diff", "a.onnx", "b.onnx"], 1),
            (["info", "c.onnx.gz"], 0),
        ]:
            remote = self.ask(*question, status=status)
            self.assertEqual(remote.stdout, self.oplens(*question, status=status).stdout)
            self.assertIn("this machine answers", remote.stderr)
        self.assertLess(len(self.tap.sent), 20_000)
        self.assert_sent_none_of(weights(0))

    def test_a_member_of_an_archive(self):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as members:
            members.writestr("a.onnx", layers(2))
            members.writestr("b.onnx", layers(1, first=2))
        self.write("both.zip", archive.getvalue())
        question = ["info", "both.zip#b.onnx"]
        self.assertEqual(self.ask(*question).stdout, self.oplens(*question).stdout)
        for layer in range(3):
            self.assert_sent_none_of(weights(layer))
        self.assertEqual(self.ask(*question, "--send-weights").stdout, self.oplens(*question).stdout)

    def test_a_tflite_file_with_attachments(self):
        attached = io.BytesIO(TFLITE)
        with zipfile.ZipFile(attached, "a") as members:
            members.writestr("labels.txt", "cat")
        for name, contents in [("plain.tflite", TFLITE), ("attached.tflite", attached.getvalue())]:
            self.write(name, contents)
            for question in (["info", name], ["support", name, "--backend", "xnnpack"]):
                remote = self.ask(*question)
                self.assertEqual(remote.stdout, self.oplens(*question).stdout)
                self.assertNotIn("this machine", remote.stderr)
        net = oplens.open(TFLITE)
        filters = [
            node.inputs[1].name for node in net.nodes(op="CONV_2D") if node.inputs[1].constant.stored_bytes > 128
        ]
        self.assertGreater(len(filters), 5)
        for name in filters:
            self.assert_sent_none_of(bytes(int(value) % 256 for value in net.tensor(name, count=100_000).values))

    def test_weights_go_only_when_asked_for_and_are_a_right(self):
        self.write("net.onnx", layers(1))
        oplens.connect(self.server.address, token=WRITER).push(layers(1, first=1), "main")
        self.assertIn("--send-weights", self.ask("diff", "main", "net.onnx", token=WEIGHTS, status=2).stderr)
        self.ask("check", "net.onnx", "--baseline", "main", *ORT)
        self.assert_sent_none_of(weights(0))
        self.assertIn("may not read", self.ask("diff", "main", "net.onnx", "--send-weights", status=2).stderr)
        self.assertIn("weights", self.ask("diff", "main", "net.onnx", "--send-weights", token=WEIGHTS, status=1).stdout)
        self.assertNotIn("this machine", self.ask("tensor", "net.onnx", "w0", "--send-weights").stderr)
        self.assertIn("may not read", self.ask("tensor", "main", "w0", status=2).stderr)
        self.ask("tensor", "main", "w0", token=WEIGHTS)
        rule = {
            "id": "r",
            "ops": ["MatMul"],
            "require": [{"fact": "values", "of": "B", "at": 5, "is": 0}],
            "says": "No.",
        }
        self.write("peek.json", json.dumps({"name": "peek", "formats": ["onnx"], "ops": ["MatMul"], "rules": [rule]}))
        self.assertIn("may not read", self.ask("support", "main", "--backend", "peek.json", status=2).stderr)

    def test_the_servers_file_is_not_the_lent_one_of_that_name(self):
        self.write("net.onnx", without_a_kernel())
        self.write("root/net.onnx", layers(1), self.private)
        self.ask("check", "net.onnx", "--baseline", "server:net.onnx", *ORT, "--send-weights", status=1)

    def test_a_loan_outlasts_its_stream_and_follows_the_file(self):
        impatient = self.serve("--stall-timeout", "1")
        with contextlib.redirect_stderr(io.StringIO()):
            net = oplens.connect(impatient.address, token=READER).open(self.write("net.onnx", layers(3)))
            token = net.call("ListNodes", page_size=2)["nextPageToken"]
            wait_for(lambda: impatient.metric("watches") == 0, "the idle stream to end")
            self.assertEqual([item["name"] for item in net.call("ListNodes", page_token=token)["nodes"]], ["y2"])
            self.write("net.onnx", layers(1))
            self.assertEqual(net.info().node_count, 1)

    def test_loans_stay_within_half_the_memory_budget(self):
        self.write("net.onnx", layers(40))
        small = self.serve("--memory-budget", "16MB")
        refused = self.oplens(
            "info", "net.onnx", "--send-weights", "--server", small.address, env={"OPLENS_TOKEN": READER}, status=2
        )
        self.assertIn("push the model", refused.stderr)

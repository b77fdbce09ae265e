"""`oplensd --http`, from a plain client and from a real browser."""

import http.client
import http.server
import json
import os
import socket
import ssl
import struct
import threading

from tests.clients.case import BIN, READER, WRITER, Case, layers
from tests.support.programs import PROJECT, wait_for

SERVICE = "/oplens.v1.InspectorService/"
NODE = {"model": "net.tflite", "node": "0:3"}


def post(connection, method, body, token=READER, **headers):
    headers = {"Content-Type": "application/json", **headers, **({"Authorization": f"Bearer {token}"} if token else {})}
    connection.request("POST", SERVICE + method, body if isinstance(body, bytes) else json.dumps(body), headers)
    return connection.getresponse()


class HttpTest(Case):
    def connect(self, server):
        connection = http.client.HTTPConnection(server.http, timeout=120)
        self.addCleanup(connection.close)
        return connection

    def test_a_reply_is_what_the_command_prints(self):
        connection = self.connect(self.serve())
        for method, request, command in [
            ("ListNodes", {"view": "NODE_VIEW_FULL"}, ["nodes"]),
            ("CheckSupport", {"backend": "xnnpack"}, ["support", "--backend", "xnnpack"]),
        ]:
            joined, token = {}, ""
            while not joined or token:
                page = json.load(
                    post(connection, method, {"model": "net.tflite", "pageSize": 7, "pageToken": token, **request})
                )
                token = page["nextPageToken"]
                joined |= {
                    key: joined.get(key, []) + value if isinstance(value, list) else value
                    for key, value in page.items()
                }
            self.assertEqual(joined, json.loads(self.oplens(*command, self.served, "--json").stdout))

    def test_refusals(self):
        connection = self.connect(self.serve("--max-request", "1MB", "--http-host", "oplens.test"))
        for method, body, options, status, reason in [
            ("GetNode", NODE, {"token": ""}, 401, "CREDENTIALS_INVALID"),
            ("DeleteModel", {"model": "a"}, {}, 403, "READ_ONLY"),
            ("GetTensor", {"model": "net.tflite"}, {}, 403, "WEIGHTS_FORBIDDEN"),
            ("GetNode", {**NODE, "model": "../tokens"}, {}, 403, "MODEL_FORBIDDEN"),
            ("GetNode", {**NODE, "node": "0:999"}, {}, 404, "NOT_IN_MODEL"),
            ("GetNode", b"{", {}, 400, "REQUEST_INVALID"),
            ("GetNode", b"\xff", {}, 400, "REQUEST_INVALID"),
            ("GetNode", b" " * 1_000_001, {}, 429, "LIMIT_REACHED"),
            ("GetNode", NODE, {"Content-Type": "text/plain"}, 415, "REQUEST_INVALID"),
            ("GetNode", NODE, {"Host": "localhost.example"}, 403, "FORBIDDEN"),
            ("GetNode", NODE, {"Origin": "http://example.test"}, 403, "FORBIDDEN"),
            ("GetNode", NODE, {"Origin": "null"}, 403, "FORBIDDEN"),
            ("Nothing", {}, {}, 404, "UNIMPLEMENTED"),
        ]:
            with self.subTest(reason=reason, options=options):
                response = post(connection, method, body, **options)
                self.assertEqual(
                    (response.status, json.load(response)["details"][0]["debug"]["reason"]), (status, reason)
                )
        self.assertEqual(json.load(post(connection, "GetNode", NODE, Host="Oplens.test:443"))["address"], "0:3")

    def test_it_does_not_listen_unprotected(self):
        start = [BIN / "oplensd", "--root", "missing", "--listen", "127.0.0.1:0"]
        self.assertIn("needs TLS", self.run_in_folder(*start, "--http", "0.0.0.0:0", status=2).stderr)
        self.assertIn(
            "--http-origin", self.run_in_folder(*start, "--http", "127.0.0.1:0", "--http-origin", "*", status=2).stderr
        )

    def test_idle_connections_make_room_and_bad_requests_end_only_their_own(self):
        server = self.serve("--max-calls", "10", "--max-uploads", "1", "--max-watches", "1")
        host, port = server.http.split(":")
        for _ in range(12):
            self.enterContext(socket.create_connection((host, port)))
        for request, status in [(b"nonsense\r\n\r\n", b"400"), (b"GET / HTTP/1.1\r\nA: " + b"a" * 40_000, b"431")]:
            with socket.create_connection((host, port)) as raw:
                raw.sendall(request)
                self.assertEqual(raw.recv(100).split()[1], status)
        self.assertEqual(post(self.connect(server), "GetNode", NODE).status, 200)

    def test_the_watch(self):
        server = self.serve()
        request = b'{"model": "net.tflite"}'
        streams = [self.connect(server) for _ in range(2)]
        first, second = (
            post(
                one,
                "WatchModel",
                struct.pack(">bI", 0, len(request)) + request,
                **{"Content-Type": "application/connect+json"},
            )
            for one in streams
        )

        def message():
            flags, size = struct.unpack(">bI", first.read(5))
            return flags, json.loads(first.read(size))

        self.assertEqual(message()[1]["problem"], "")
        second.close()
        streams[1].close()
        wait_for(lambda: server.metric("watches") == 1, "the closed watch to end")
        self.served.unlink()
        self.assertIn("no such", message()[1]["problem"])
        server.process.terminate()
        flags, last = message()
        self.assertEqual((flags, last["error"]["code"], server.process.wait()), (2, "unavailable", 0))

    def test_tls_and_client_certificates(self):
        for name, issuer in [("ca", ""), ("server", "ca"), ("ci", "ca"), ("ide", "ca"), ("stranger", "")]:
            self.run_in_folder(
                *f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}".split(),
                *f"-addext subjectAltName=IP:127.0.0.1 -out {name}.pem -keyout {name}.key".split(),
                *("-CA ca.pem -CAkey ca.key" if issuer else "").split(),
            )
        server = self.serve(
            *("--tls-cert", self.folder / "server.pem", "--tls-key", self.folder / "server.key"),
            *("--client-ca", self.folder / "ca.pem", "--client-writer", "ci", "--client-writer", "stranger"),
        )

        def status(name, token=""):
            context = ssl.create_default_context(cafile=self.folder / "ca.pem")
            if name:
                context.load_cert_chain(self.folder / f"{name}.pem", self.folder / f"{name}.key")
            connection = http.client.HTTPSConnection(server.http, context=context)
            self.addCleanup(connection.close)
            return post(connection, "DeleteModel", {"model": "none"}, token).status

        self.assertEqual([status("ci"), status("ide"), status(""), status("", WRITER)], [404, 403, 401, 404])
        self.assertRaises(OSError, status, "stranger")
        self.assertRaises((OSError, http.client.HTTPException), post, self.connect(server), "GetNode", NODE)

    def site(self):
        class Blank(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()

            def log_message(self, *_):
                pass

        site = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank))
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(site.shutdown)
        return f"http://127.0.0.1:{site.server_address[1]}"

    def test_a_browser(self):
        allowed, other = self.site(), self.site()
        server = self.serve("--http-origin", allowed)
        self.write("root/net.onnx", layers(1), self.private)
        script = [PROJECT / "tests/clients/browser.mjs", f"http://{server.http}", READER, allowed, other]
        seen = self.run_in_folder(
            "node", *script, env={**os.environ, "NODE_PATH": str(PROJECT / "build/clients/node_modules")}
        )
        self.assertEqual(
            json.loads(seen.stdout),
            {allowed: "0:3", other: "refused", "asked": "the server needs a token. Your token:"},
        )

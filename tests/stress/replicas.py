"""Two replicas on one store behind HAProxy, with TLS and a token: killing one under load fails no read."""

import os
import secrets
import socket
import subprocess
import time
from functools import partial

from tests.stress.clients import in_parallel
from tests.support.onnx_bytes import chain
from tests.support.programs import PROJECT, wait_for

MODELS = 16
READERS = 6


def make_credentials(folder):
    """Returns the flags for a server, and for a client."""
    certificate, key, token = folder / "tls.crt", folder / "tls.key", secrets.token_hex(16)
    names = ["-subj", "/CN=oplens", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, "-out", certificate, "-keyout", key]
    subprocess.run(request, check=True, capture_output=True)
    (folder / "ca.crt").symlink_to(certificate)
    (folder / "tokens").write_text(f"read-write test {token}\n")
    (folder / "token").write_text(token)
    server = ["--tls-cert", certificate, "--tls-key", key, "--tokens", folder / "tokens"]
    return server, ["--tls-ca", certificate, "--token-file", folder / "token"]


def start_proxy(programs, replicas):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"OPLENS_BIND": f"127.0.0.1:{port}", "OPLENS_TLS": str(programs.folder)}
    for number, replica in enumerate(replicas, 1):
        settings[f"OPLENS_REPLICA_{number}"] = replica.address
        settings[f"OPLENS_HEALTH_PORT_{number}"] = replica.pages.split(":")[1]
    command = ["/usr/sbin/haproxy", "-db", "-f", PROJECT / "deploy/kubernetes/haproxy.cfg"]
    proxy, log = programs.start(command, env=os.environ | settings)

    def is_listening():
        assert proxy.poll() is None, log.read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    wait_for(is_listening, "the proxy")
    return settings["OPLENS_BIND"]


def check(programs, seconds):
    server_flags, client_flags = make_credentials(programs.folder)
    replicas = [programs.serve("--store", programs.folder / "store", *server_flags) for _ in range(2)]
    client_flags += ["--server", start_proxy(programs, replicas)]

    expected = []
    for number in range(MODELS):
        path = programs.folder / "net.onnx"
        path.write_bytes(chain("Abs", 3000, f"net{number}"))  # Several pages.
        programs.oplens("push", path, f"net/{number}", *client_flags)
        expected.append(programs.oplens("nodes", path))

    def read(number):
        assert programs.oplens("nodes", f"net/{number % MODELS}", *client_flags) == expected[number % MODELS]

    # A push reads its model once, to check it, without keeping it.
    checked = [int(replica.metric("cache_loads_total")) for replica in replicas]
    for number in range(2 * MODELS):
        read(number)
    loads = [int(replica.metric("cache_loads_total")) - n for replica, n in zip(replicas, checked, strict=True)]
    assert sum(loads) == MODELS and all(loads), f"each model should be cached once, but the loads are {loads}"

    end = time.monotonic() + seconds

    def keep_reading(first):
        count = 0
        while time.monotonic() < end:
            read(first + count)
            count += 1
        return count

    def kill_one():
        time.sleep(seconds / 2)
        replicas[0].kill()
        return 0

    reads = sum(in_parallel(kill_one, *[partial(keep_reading, 3 * reader) for reader in range(READERS)]))
    assert replicas[1].metric("cache_loads_total") > loads[1], "the survivor took nothing over"
    print(f"{MODELS} models were cached as {loads}; {reads} commands, none failed")

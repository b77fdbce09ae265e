"""Many clients of one server at once."""

from concurrent.futures import ThreadPoolExecutor

import grpc
from oplens.v1.inspector_pb2_grpc import InspectorServiceStub


def connect(server):
    """A stub with a connection of its own."""
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    return InspectorServiceStub(grpc.insecure_channel(server.address, options))


def in_parallel(*tasks):
    with ThreadPoolExecutor(len(tasks)) as pool:
        return [future.result() for future in [pool.submit(task) for task in tasks]]

"""Small ONNX files, written field by field."""

from tests.support.wire import field


def external_weights(location, size):
    """An initializer of `size` bytes."""
    where = field(13, field(1, "location") + field(2, location)) + field(14, 1)
    return field(5, field(1, size) + field(2, 2) + field(8, "weights") + where)


def chain(op, length, tag, more=b""):
    """Nodes of one op in a row, named TAG/0, TAG/1 and so on."""
    nodes = b"".join(
        field(1, field(1, f"v{i}") + field(2, f"v{i + 1}") + field(3, f"{tag}/{i}") + field(4, op))
        for i in range(length)
    )
    four_floats = field(2, field(1, field(1, 1) + field(2, field(1, field(1, 4)))))
    ends = field(11, field(1, "v0") + four_floats) + field(12, field(1, f"v{length}") + four_floats)
    return field(1, 9) + field(8, field(2, 21)) + field(7, nodes + more + ends)

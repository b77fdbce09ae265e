"""Writes oplens/messages.py, a typed class for each message of the API: write_messages.py OUTPUT"""

from __future__ import annotations

import keyword
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2

PROTO = Path(__file__).resolve().parents[2] / "proto"
HEADING = '''"""The messages of oplens.v1, written from its .proto files."""

from __future__ import annotations

from typing import Literal

from .results import Message
from .results import field as _field
'''
Field = descriptor_pb2.FieldDescriptorProto
# Each type's annotation, and what converts its JSON, in which long integers and infinities are text.
SCALARS = {
    Field.TYPE_STRING: ("str", ""),
    Field.TYPE_BYTES: ("str", ""),
    Field.TYPE_BOOL: ("bool", ""),
    Field.TYPE_INT32: ("int", ""),
    Field.TYPE_UINT32: ("int", ""),
    Field.TYPE_INT64: ("int", "int"),
    Field.TYPE_SINT64: ("int", "int"),
    Field.TYPE_UINT64: ("int", "int"),
    Field.TYPE_FLOAT: ("float", "float"),
    Field.TYPE_DOUBLE: ("float", "float"),
}
# Field numbers in descriptor.proto, of which the path to a comment is made.
FILE_MESSAGES, MESSAGE_FIELDS, MESSAGE_MESSAGES = 4, 2, 3


def enum_lines(enum: Any, scope: str) -> Iterator[str]:
    yield f"\n{scope}{enum.name} = Literal[{', '.join(repr(value.name) for value in enum.value)}]"


def field_line(member: Any) -> str:
    name = member.type_name.replace(".oplens.v1.", "").replace(".", "")
    if member.type == Field.TYPE_MESSAGE:
        annotation, convert = name, f"lambda json: {name}(json)"
    else:
        annotation, convert = (name, "") if member.type == Field.TYPE_ENUM else SCALARS[member.type]
    if member.label == Field.LABEL_REPEATED:
        annotation = f"list[{annotation}]"
    elif member.type == Field.TYPE_MESSAGE or member.HasField("oneof_index"):
        annotation += " | None"
    attribute = member.name + "_" * (keyword.iskeyword(member.name) or member.name == "json")
    return f"    {attribute}: {annotation} = _field({member.json_name!r}{convert and ', '}{convert})"


def message_lines(message: Any, scope: str, path: tuple[int, ...], comments: dict[Any, str]) -> Iterator[str]:
    name = scope + message.name
    for enum in message.enum_type:
        yield from enum_lines(enum, name)
    for position, inner in enumerate(message.nested_type):
        yield from message_lines(inner, name, (*path, MESSAGE_MESSAGES, position), comments)
    yield f"\n\nclass {name}(Message):\n    {comments.get(path, '')!r}\n"
    for position, member in enumerate(message.field):
        yield field_line(member)
        yield f"    {comments.get((*path, MESSAGE_FIELDS, position), '')!r}"


def main() -> None:
    with tempfile.NamedTemporaryFile() as compiled:
        options = [f"-I{PROTO}", "--include_imports", "--include_source_info", f"-o{compiled.name}"]
        subprocess.run(["protoc", *options, "oplens/v1/inspector.proto"], check=True)
        files = descriptor_pb2.FileDescriptorSet.FromString(compiled.read()).file
    lines = [HEADING]
    for file in files:
        places = file.source_code_info.location
        comments = {tuple(place.path): " ".join(place.leading_comments.split()) for place in places}
        for enum in file.enum_type:
            lines += enum_lines(enum, "")
        for position, message in enumerate(file.message_type):
            lines += message_lines(message, "", (FILE_MESSAGES, position), comments)
    Path(sys.argv[1]).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

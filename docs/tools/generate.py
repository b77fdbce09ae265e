"""Writes the pages that are generated: the API reference from the .proto comments, and each backend's rules.

Run `docs/tools/generate` after changing either; with --check it fails if a page is out of date instead.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet

PROJECT = Path(__file__).resolve().parent.parent.parent
NOTICE = "<!-- Written by docs/tools/generate. -->"
# Field numbers in descriptor.proto, by which a comment says what it belongs to.
MESSAGE, ENUM, SERVICE, MEMBER, NESTED_ENUM = 4, 5, 6, 2, 4


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |"

    return "\n".join([line(heading), "|---" * len(heading) + "|", *map(line, rows)])


def link(type_name: str) -> str:
    name = type_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})"


def type_text(field: FieldDescriptorProto) -> str:
    kind = link(field.type_name) if field.type_name else FieldDescriptorProto.Type.Name(field.type)[5:].lower()
    return ("repeated " if field.label == field.LABEL_REPEATED else "optional " if field.proto3_optional else "") + kind


def sections(file: FileDescriptorProto) -> Iterator[str]:
    comments = {tuple(place.path): place.leading_comments for place in file.source_code_info.location}

    def intro(title: str, *path: int) -> str:
        return f"{title}\n\n" + "\n".join(line.strip() for line in comments[path].strip().splitlines())

    for i, service in enumerate(file.service):
        yield intro(f"## {service.name}", SERVICE, i)
        methods = (
            [
                f"`{method.name}`",
                "stream " * method.client_streaming + link(method.input_type),
                "stream " * method.server_streaming + link(method.output_type),
                comments[SERVICE, i, MEMBER, j],
            ]
            for j, method in enumerate(service.method)
        )
        yield table(["Method", "Request", "Reply", "Answers"], methods)
    if not file.service:
        yield f"## {Path(file.name).name}"
    for i, message in enumerate(file.message_type):
        yield intro(f"### {message.name}", MESSAGE, i)
        if fields := [
            [f"`{f.name}`", type_text(f), comments[MESSAGE, i, MEMBER, j]] for j, f in enumerate(message.field)
        ]:
            yield table(["Field", "Type", "Meaning"], fields)
    enums: dict[tuple[int, ...], Any] = {(ENUM, i): enum for i, enum in enumerate(file.enum_type)}
    for i, message in enumerate(file.message_type):
        enums |= {(MESSAGE, i, NESTED_ENUM, j): enum for j, enum in enumerate(message.enum_type)}
    for path, enum in enums.items():
        yield intro(f"### {enum.name}", *path)
        values = ([f"`{value.name}`", comments[*path, MEMBER, j]] for j, value in enumerate(enum.value))
        yield table(["Value", "Meaning"], values)


def api_reference() -> list[str]:
    root = PROJECT / "proto"
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(
            ["protoc", f"-I{root}", "--include_source_info", f"-o{out.name}", *root.rglob("*.proto")], check=True
        )
        files = sorted(FileDescriptorSet.FromString(out.read()).file, key=lambda file: (not file.service, file.name))
    return ["# API reference: oplens.v1", *(section for file in files for section in sections(file))]


def ask(*arguments: str) -> Any:
    return json.loads(subprocess.check_output([PROJECT / "build/bin/oplens", *arguments, "--json"]))


def backend_rules(name: str) -> list[str]:
    reply = ask("backends", name)
    rules = ([f"`{r['id']}`", r["ops"], r["says"], r["hint"], r["source"]] for r in reply["rules"])
    return [
        f"# {name}: ops and rules",
        reply["backend"]["description"],
        "## Ops",
        ", ".join(f"`{op}`" for op in reply["ops"]),
        "## Rules",
        table(["Rule", "Ops", "Demands", "Hint", "Upstream"], rules).replace("<", "&lt;"),
    ]


def main() -> int:
    pages = {"api.md": api_reference()}
    pages |= {f"backends/rules/{b['name']}.md": backend_rules(b["name"]) for b in ask("backends")["backends"]}
    stale = []
    for name, parts in pages.items():
        path, text = PROJECT / "docs" / name, "\n\n".join([NOTICE, *parts]) + "\n"
        if "--check" not in sys.argv:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            stale.append(name)
    if stale:
        print(f"Out of date: {', '.join(stale)}. Run docs/tools/generate.", file=sys.stderr)
    return bool(stale)


if __name__ == "__main__":
    sys.exit(main())

"""Writes the pages that are generated: the API reference from the .proto comments, what a profile can name,
and each backend's rules.

Run `docs/tools/generate` after changing any of these; with --check it fails if a page is out of date instead.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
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


def names(items: Iterable[str]) -> str:
    return ", ".join(f"`{item}`" for item in items)


def rule_table(rules: Iterable[Any]) -> str:
    def effect(rule: Any) -> str:
        return "rewrite" if rule["effect"] == "OUTCOME_UNSPECIFIED" else rule["effect"][8:].lower().replace("_", " ")

    rows = ([f"`{r['id']}`", r["ops"], effect(r), r["says"], r["hint"], r["source"]] for r in rules)
    return table(["Id", "Ops", "Effect", "Says", "Hint", "Upstream"], rows).replace("<", "&lt;")


def release_changes(older: Any, newer: Any) -> Iterator[str]:
    def demands(reply: Any) -> dict[str, Any]:
        return {r["id"]: (r["ops"], r["effect"], r["says"]) for r in reply["rewrites"] + reply["rules"]}

    own, other = demands(older), demands(newer)
    yield f"## {older['backend']['name']}, against {newer['backend']['name']}"
    for title, items in [
        ("Lacks the ops", [op for op in newer["ops"] if op not in older["ops"]]),
        ("Also has the ops", [op for op in older["ops"] if op not in newer["ops"]]),
        ("Lacks the rules", [rule for rule in other if rule not in own]),
    ]:
        if items:
            yield f"{title} {names(items)}."
    if changed := [r for r in older["rewrites"] + older["rules"] if own[r["id"]] != other.get(r["id"])]:
        yield rule_table(changed)


def backend_rules(backend: str, releases: Sequence[str]) -> list[str]:
    """The newest release in full, and then how each differs from the one after it."""
    replies = [ask("backends", release) for release in releases]
    newest = replies[0]
    return [
        f"# {backend}: ops and rules",
        f"`{releases[0]}`: {newest['backend']['description']}",
        "## Ops",
        names(newest["ops"]),
        "## Rewrites and rules",
        rule_table(newest["rewrites"] + newest["rules"]),
        *(part for newer, older in pairwise(replies) for part in release_changes(older, newer)),
    ]


def profile_reference() -> list[str]:
    known = json.loads((PROJECT / "core/support/profile.schema.json").read_text())["$defs"]

    def rows(kind: str) -> list[list[str]]:
        return [[f"`{row['const']}`", row.get("$comment", ""), row["description"]] for row in known[kind]["oneOf"]]

    return [
        "# Facts, rewrites and ways of placing",
        "All that a [profile](custom-backends.md) can name, apart from the [kinds of fault](validation.md).",
        "## Facts",
        table(["`fact`", "Takes", "Gives"], rows("fact")),
        "## Rewrites",
        table(["`do`", "Further keys", "Does"], rows("rewrite_kind")),
        "## Ways of placing",
        table(["`pass`", "Does"], ([name, does] for name, _, does in rows("pass"))),
    ]


def main() -> int:
    pages = {"api.md": api_reference(), "profile-reference.md": profile_reference()}
    profiles = [backend["name"] for backend in ask("backends")["backends"]]
    for backend, releases in groupby(profiles, lambda name: name.partition("@")[0]):
        pages[f"backends/rules/{backend}.md"] = backend_rules(backend, list(releases))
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

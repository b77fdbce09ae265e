"""What replies are made of, and how they look at a prompt and in a notebook."""

from __future__ import annotations

import html
import itertools
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

_MOST_SHOWN = 10


class Field:
    """Converts a member of a message's JSON when it is first used."""

    def __init__(self, key: str, convert: Callable[[Any], Any] | None) -> None:
        self.key = key
        self.convert = convert

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, message: Message | None, owner: type) -> Any:
        if message is None:
            return self
        value = message.json.get(self.key)
        if self.convert and value is not None:
            value = list(map(self.convert, value)) if isinstance(value, list) else self.convert(value)
        message.__dict__[self.name] = value
        return value


def field(key: str, convert: Callable[[Any], Any] | None = None) -> Any:
    return Field(key, convert)


def _brief(value: object, depth: int) -> str:
    if isinstance(value, Message):
        if depth == 0:
            return f"{type(value).__name__}(...)"
        return f"{type(value).__name__}({', '.join(f'{k}={_brief(v, depth - 1)}' for k, v in value._shown())})"
    if isinstance(value, list):
        more = [f"... {len(value) - _MOST_SHOWN} more"] if len(value) > _MOST_SHOWN else []
        return f"[{', '.join([_brief(item, depth) for item in value[:_MOST_SHOWN]] + more)}]"
    return repr(value)


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{html.escape(c)}</{tag}>' for c in cells) + "</tr>"


class Message:
    """A message of the API. Enums are their names, and `json` is all of it as protobuf JSON."""

    def __init__(self, json: dict[str, Any]) -> None:
        self.json = json

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.json == other.json

    def __bool__(self) -> bool:
        """So that `assert model.check(...)` and `assert model.support(...)` fail when they should."""
        return bool(self.json.get("passed", self.json.get("outcome", "OUTCOME_RUNS") == "OUTCOME_RUNS"))

    def _shown(self) -> list[tuple[str, object]]:
        names = (name for name, member in vars(type(self)).items() if isinstance(member, Field))
        values = ((name, getattr(self, name)) for name in names)
        return [
            (name, value)
            for name, value in values
            if value not in (None, "", []) and (value is not False or name == "passed") and name != "type_info"
        ]

    def __repr__(self) -> str:
        if len(short := _brief(self, 2)) <= 120:
            return short
        return f"{type(self).__name__}(\n" + "".join(f"    {k}={_brief(v, 1)},\n" for k, v in self._shown()) + ")"

    def _repr_html_(self) -> str:
        return f"<table>{''.join(_row('td', [name, _brief(value, 2)]) for name, value in self._shown())}</table>"


Item = TypeVar("Item")


class Items(Generic[Item]):
    """An iterator over a list of the API's, which fetches a page at a time. Showing it does not use it up."""

    def __init__(self, items: Iterator[Item]) -> None:
        self._items = items

    def __iter__(self) -> Items[Item]:
        return self

    def __next__(self) -> Item:
        return next(self._items)

    def _table(self) -> list[list[str]]:
        first = list(itertools.islice(self._items, _MOST_SHOWN + 1))
        self._items = itertools.chain(first, self._items)
        rows = [dict(item._shown()) if isinstance(item, Message) else {"": item} for item in first[:_MOST_SHOWN]]
        columns = {key: None for row in rows for key, value in row.items() if not isinstance(value, (list, Message))}
        for key in ("graph", "index") if "address" in columns else ():
            columns.pop(key, None)
        names = sorted(columns, key=lambda name: name != "address")[:6]
        table = [names] + [[repr(row.get(name, "")).strip("'") for name in names] for row in rows]
        return table + ([["..."] + [""] * (len(names) - 1)] if len(first) > _MOST_SHOWN else [])

    def __repr__(self) -> str:
        table = self._table()
        widths = [min(48, max(map(len, column))) for column in zip(*table)]
        lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in table)
        return "\n".join(lines) or "no items"

    def _repr_html_(self) -> str:
        heading, *rows = self._table()
        return f"<table>{_row('th', heading)}{''.join(_row('td', row) for row in rows)}</table>"

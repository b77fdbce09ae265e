"""A model as the statements of its text form, which tests/rules/model_text.cc reads."""

from __future__ import annotations

import re
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

Properties = dict[str, Any]  # Each a number, bool or text, or a list of one of those.
LONGEST_DATA = 32
CHOICE_COST = 5  # Each {A|B} is as hard to read as this many characters.
PROPERTY = r" \w+=(?:\[.*?\]|[^ ,;)]+)"
# Ways to cut a text, in which the smallest piece is a shape, a type, or a whole operand.
TOKENS = (
    rf"{PROPERTY}|\[.*?\]|\w+|.",
    rf"{PROPERTY}|\w+(?:\[.*?\])?|.",
    rf"\w+\[.*?\](?:{PROPERTY})*|{PROPERTY}|\w+|.",
)


@dataclass(eq=False)
class Value:
    element: str  # Empty if the file records no type.
    shape: list[int | str] | None = None
    properties: Properties = field(default_factory=dict)
    wrapper: str = "{}"  # Such as "sequence<{}>".
    is_defined: bool = True  # If not, it is only a name.
    inferred: Value | None = None  # Its type, for when it stops being a result and becomes an input.


@dataclass(eq=False)
class Statement:
    op: str  # Or a directive, which starts with "@".
    inputs: list[Value | None] = field(default_factory=list)
    outputs: list[Value | None] = field(default_factory=list)
    properties: Properties = field(default_factory=dict)
    version: int | None = None

    @property
    def operands(self) -> list[Value]:
        return [value for value in [*self.inputs, *self.outputs] if value]


@dataclass(eq=False)
class Model:
    statements: list[Statement]

    @property
    def values(self) -> list[Value]:
        return list(dict.fromkeys(value for statement in self.statements for value in statement.operands))


def repeating_part(elements: Sequence[Any]) -> Any:
    """For `data`, which is repeated to fill its tensor. Long data is cut short."""
    elements = list(elements[: 2 * LONGEST_DATA])
    period = next((n for n in range(1, LONGEST_DATA) if elements[n:] == elements[:-n]), LONGEST_DATA)
    return elements[0] if elements and period == 1 else elements[:period]


def float_text(number: float) -> str:
    """The fewest digits that give the same float32."""
    if abs(number) < 1e38:
        rounded = (float(f"{number:.{digits}g}") for digits in range(1, 10))
        number = next(near for near in rounded if struct.pack("f", near) == struct.pack("f", number))
    return repr(number)


def item_text(item: Any) -> str:
    if isinstance(item, bool):
        return str(item).lower()
    if not isinstance(item, str):
        return float_text(item) if isinstance(item, float) else str(item)
    if re.fullmatch(r"(?!(?i:true|false|nan|inf|infinity)$)[A-Za-z&$][\w.:-]*", item, re.ASCII):
        return item
    return '"' + re.sub(r"[^\w.>*+/-]", lambda match: "".join(f"\\{b:03o}" for b in match[0].encode()), item) + '"'


def properties_text(properties: Properties) -> str:
    def text(value: Any) -> str:
        return f"[{','.join(map(item_text, value))}]" if isinstance(value, list) else item_text(value)

    return "".join(f" {key}={text(value)}" for key, value in properties.items())


def model_text(model: Model) -> str:
    mentions = Counter(value for statement in model.statements for value in statement.operands)
    names: dict[Value, str] = {}

    def value_text(value: Value | None) -> str:
        if value is None or value in names:
            return names[value] if value else "_"
        shape = "" if value.shape is None else f"[{','.join(map(str, value.shape))}]"
        text = value.wrapper.format(value.element + shape) if value.element else "?"
        text += re.sub(r"\.0\b", "", properties_text(value.properties))  # The value's type says what they are.
        if mentions[value] == 1 and value.is_defined:
            return text
        names[value] = "abcdefgh"[len(names)] if len(names) < 8 else f"v{len(names)}"
        return f"{names[value]}:{text}" if value.is_defined else names[value]

    def values_text(values: Iterable[Value | None]) -> str:
        return ", ".join(map(value_text, values))

    def statement_text(statement: Statement) -> str:
        text = statement.op if statement.version is None else f"{statement.op}/{statement.version}"
        text += f"({values_text(statement.inputs)})" if statement.inputs else ""
        text += properties_text(statement.properties)
        return f"{text} -> {values_text(statement.outputs)}" if statement.outputs else text

    return "; ".join(map(statement_text, model.statements))


def both_in_one(passing: str, failing: str) -> str:
    """One text, with "{PASSING|FAILING}" where the two differ."""
    forms = [f"{{{passing}|{failing}}}"]
    for token in TOKENS:
        first, second = re.findall(token, passing), re.findall(token, failing)
        steps = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
        parts = [("".join(first[a:b]), "".join(second[c:d])) for _, a, b, c, d in steps]
        text = "".join(one if one == other else f"{{{one}|{other}}}" for one, other in parts)
        forms.append(re.sub(r"\{( \w+=)([^ |]*)\|\1([^ }]*)\}", r"\1{\2|\3}", text))
    return min(forms, key=lambda form: len(form) + CHOICE_COST * form.count("|"))

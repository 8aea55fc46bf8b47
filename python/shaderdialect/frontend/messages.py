"""The text of asserts and prints.

The binary carries a message that any host can decode. A launch from Python then formats the same
values again as Python would: `True`, `1.0`, and specifications such as `.3f`.
"""

import re
from dataclasses import replace
from typing import Any

from ..report import Event
from .builder import Builder
from .values import Const, Record, Refusal, Scalar, Tensor, Tuple, Value, describe, rows


def _format(value: Any, specification: str) -> str:
    try:
        return format(value.item(), specification) if specification else str(value)
    except OverflowError:
        # `c` has no character for this number, and the message must still arrive.
        return str(value)


class Message:
    def __init__(self) -> None:
        #: There is a text before each value, and one after the last.
        self.texts = [""]
        self.values: list[Scalar] = []
        self.specifications: list[str] = []

    def add_text(self, text: str) -> None:
        self.texts[-1] += text.encode(errors="backslashreplace").decode()

    def add(self, value: Value, specification: str = "") -> None:
        try:
            if isinstance(value, Const):
                plain = value.value
                return self.add_text(format(plain, specification) if specification else str(plain))
            if isinstance(value, Scalar):
                _format(value.type.dtype.type(0), specification)
                self.texts.append("")
                self.values.append(value)
                return self.specifications.append(specification)
        except (TypeError, ValueError) as error:
            raise Refusal(str(error)) from None
        if isinstance(value, Record):
            start, end, items = f"{value.type}(", ")", value.items
            labels = [f"{name}=" for name in value.type.names]
        elif isinstance(value, Tensor | Tuple):
            items = rows(value)
            is_list = isinstance(value, Tensor) or value.is_list
            start, end = ("[", "]") if is_list else ("(", "," * (len(items) == 1) + ")")
            labels = [""] * len(items)
        else:
            raise Refusal(f"cannot show {describe(value)}; show its elements")
        self.add_text(start)
        for number, (label, item) in enumerate(zip(labels, items, strict=True)):
            self.add_text(", " * (number > 0) + label)
            self.add(item, specification)
        return self.add_text(end)


class Messages:
    def __init__(self) -> None:
        #: A helper that is translated for several types has several messages at one place.
        self._by_place: dict[tuple[str, int, int], list[Message]] = {}

    def emit(self, b: Builder, op: str, message: Message) -> None:
        place = b.source.file, b.node.lineno, b.node.col_offset + 1
        self._by_place.setdefault(place, []).append(message)
        text, *rest = (each.replace("{", "{{").replace("}", "}}") for each in message.texts)
        for value, specification, after in zip(
            message.values, message.specifications, rest, strict=True
        ):
            is_hex = specification == "x" and value.type.kind == "u"
            text += ("{:x}" if is_hex else "{:u}" if value.type.kind == "u" else "{}") + after
        b.message(op, text, message.values)

    def restyle(self, event: Event) -> Event:
        _, file, line, column = event.frames[0]
        for message in self._by_place.get((file, line, column), []):
            pattern = r"[-+.\w]+".join(map(re.escape, message.texts))
            if len(message.values) == len(event.values) and re.fullmatch(pattern, event.message):
                shown = [*map(_format, event.values, message.specifications), ""]
                pairs = zip(message.texts, shown, strict=True)
                return replace(event, message="".join(text + value for text, value in pairs))
        return event

"""Writes the Python client's types and methods."""

import dataclasses
import keyword
import textwrap

from model import NOTICE, Struct, Union, Words, pascal, snake, spell

LANGUAGE = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
    "any": "Any",
    "word": 'Literal["{}"]',
    "reference": "{}",
    "array": "list[{}]",
    "map": "dict[str, {}]",
}
QUALIFIED = {**LANGUAGE, "reference": "types.{}"}
WATCH = (
    "Yields a snapshot of the sessions, and then each change. It ends when it or the client is closed, and raises "
    "if the connection is lost. Watching again starts with a fresh snapshot."
)
HEADER = [f'"""{NOTICE}"""', "", "# fmt: off", "from __future__ import annotations", ""]


def docstring(paragraphs, indent):
    lines = []
    for text in filter(None, paragraphs):
        text = text.replace("\\", "\\\\").replace('"', '\\"')
        lines += ["", *textwrap.wrap(text, 96, break_long_words=False, break_on_hyphens=False)]
    if len(lines) <= 2:
        return [f'{indent}"""{line}"""' for line in lines[1:]]
    return [f'{indent}"""{lines[1]}', *((indent + line).rstrip() for line in lines[2:]), f'{indent}"""']


def typed_dict(head, description, fields):
    body = docstring([description], "    ")
    for field in fields:
        if keyword.iskeyword(field.name) or not field.name.isidentifier():
            raise SystemExit(f"cannot generate `{head}`: Python cannot name a field {field.name}")
        body += [
            f"    {field.name}: {spell(field.schema, LANGUAGE)}",
            *docstring([field.description], "    "),
        ]
    return ["", "", f"class {head}:", *(body or ["    pass"])]


def declare(struct):
    required = [field for field in struct.fields if field.required]
    optional = [field for field in struct.fields if not field.required]
    if not required or not optional:
        total = ", total=False" if optional else ""
        return typed_dict(f"{struct.name}(TypedDict{total})", struct.description, struct.fields)
    # Python 3.10 has no NotRequired.
    base = typed_dict(f"_{struct.name}(TypedDict)", "", required)
    return base + typed_dict(f"{struct.name}(_{struct.name}, total=False)", struct.description, optional)


def types(api):
    lines = [*HEADER, "from typing import Literal, TypedDict"]
    for declaration in api.types:
        if isinstance(declaration, Words):
            lines += ["", f"{declaration.name} = Literal["]
            for word, description in declaration.words.items():
                lines.append(f'    "{word}",' + (f"  # {description}" if description else ""))
            lines += ["]", *docstring([declaration.description], "")]
    for declaration in api.types:
        if isinstance(declaration, Struct):
            lines += declare(declaration)
        elif isinstance(declaration, Union):
            lines += ["", "", f"{declaration.name} = {' | '.join(declaration.members)}"]
            lines += docstring([declaration.description], "")
    return "\n".join(lines) + "\n"


def argument(field):
    name = snake(field.name)
    return name + "_" if keyword.iskeyword(name) or name == "self" else name


def define(method, result=None, call="_call"):
    fields = method.params.fields
    result = result or spell(method.result, QUALIFIED)
    lines = ["", f"    def {method.verb}(", "        self,", *(["        *,"] if fields else [])]
    for field in fields:
        kind = spell(field.schema, QUALIFIED)
        rest = "" if field.required else " = None" if kind.endswith("| None") else " | None = None"
        lines.append(f"        {argument(field)}: {kind}{rest},")
    lines.append(f"    ) -> {result}:")
    notes = [f"{argument(field)}: {field.description}" for field in fields if field.description]
    lines += docstring([method.description, *notes], "        ")
    params = ", ".join(f'"{field.name}": {argument(field)}' for field in fields)
    return [*lines, f'        return cast("{result}", self.{call}("{method.name}", {{{params}}}))']


def methods(api):
    lines = [
        *HEADER,
        "from collections.abc import Callable, Generator",
        "from typing import Any, cast",
        "",
        "from . import types",
        "",
        f"MAX_LINE_BYTES = {api.max_line_bytes}",
        "",
        "Call = Callable[[str, dict[str, Any]], Any]",
    ]
    groups = api.groups()
    plain = groups.pop("")
    for group, members in groups.items():
        lines += ["", "", f"class {pascal(group)}Methods:", "    def __init__(self, call: Call) -> None:"]
        lines += ["        self._call = call", *(line for method in members for line in define(method))]
    lines += ["", "", "class Methods:", "    def __init__(self, call: Call, subscribe: Call) -> None:"]
    lines += ["        self._call = call", "        self._subscribe = subscribe"]
    lines += [f"        self.{group} = {pascal(group)}Methods(call)" for group in groups]
    lines += [line for method in plain for line in define(method)]
    watch = next(method for method in api.methods if method.name == "watch")
    watch = dataclasses.replace(watch, description=WATCH)
    lines += define(watch, "Generator[types.WatchEvent, None, None]", "_subscribe")
    return "\n".join(lines) + "\n"

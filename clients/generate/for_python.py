"""Writes the Python client's types and methods."""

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
# In a class, a method may be called `list`.
QUALIFIED = {**LANGUAGE, "reference": "types.{}", "array": "builtins.list[{}]"}
HEADER = [f'"""{NOTICE}"""', "", "# fmt: off", "from __future__ import annotations", ""]


def docstring(paragraphs, indent):
    lines = []
    for text in filter(None, paragraphs):
        text = text.replace("\\", "\\\\").replace('"', '\\"')
        lines += ["", *textwrap.wrap(text, 96, break_long_words=False, break_on_hyphens=False)]
    if len(lines) <= 2:
        return [f'{indent}"""{line}"""' for line in lines[1:]]
    return [f'{indent}"""{lines[1]}', *((indent + line).rstrip() for line in lines[2:]), f'{indent}"""']


def typed_dict(name, base, is_total, description, fields):
    total = "" if is_total else ", total=False"
    # A class cannot name a field such as `from`, but can inherit it.
    odd = [field for field in fields if keyword.iskeyword(field.name) or not field.name.isidentifier()]
    before, bases = [], [base] if base else []
    if odd:
        pairs = ", ".join(f'"{field.name}": {spell(field.schema, LANGUAGE)!r}' for field in odd)
        before = ["", "", f'_{name}Keywords = TypedDict("_{name}Keywords", {{{pairs}}}{total})']
        bases.append(f"_{name}Keywords")
    body = docstring([description], "    ")
    for field in (field for field in fields if field not in odd):
        body += [
            f"    {field.name}: {spell(field.schema, LANGUAGE)}",
            *docstring([field.description], "    "),
        ]
    return [
        *before,
        "",
        "",
        f"class {name}({', '.join(bases) or 'TypedDict'}{total}):",
        *(body or ["    pass"]),
    ]


def declare(struct):
    required = [field for field in struct.fields if field.required]
    optional = [field for field in struct.fields if not field.required]
    if not required or not optional:
        return typed_dict(struct.name, None, not optional, struct.description, struct.fields)
    # Python 3.10 has no NotRequired.
    base = typed_dict(f"_{struct.name}", None, True, "", required)
    return base + typed_dict(struct.name, f"_{struct.name}", False, struct.description, optional)


def types(api):
    lines = []
    for declaration in api.types:
        if isinstance(declaration, Words):
            lines += ["", f"{declaration.name} = Literal["]
            for word, description in declaration.words.items():
                lines.append(f'    "{word}",' + (f"  # {description}" if description else ""))
            lines += ["] | str" if declaration.is_open else "]", *docstring([declaration.description], "")]
    for declaration in api.types:
        if isinstance(declaration, Struct):
            lines += declare(declaration)
        elif isinstance(declaration, Union):
            lines += ["", "", f"{declaration.name} = {' | '.join(declaration.members)}"]
            lines += docstring([declaration.description], "")
    return "\n".join([*HEADER, "from typing import Any, Literal, TypedDict", *lines]) + "\n"


def argument(field):
    name = snake(field.name)
    return name + "_" if keyword.iskeyword(name) or name == "self" else name


def define(method, result, body, opening="def"):
    """`body` is a pattern for the expression that is returned, given the call's arguments."""
    fields = method.params.fields
    lines = ["", f"    {opening} {method.verb}(", "        self,", *(["        *,"] if fields else [])]
    for field in fields:
        kind = spell(field.schema, QUALIFIED)
        rest = "" if field.required else " = None" if kind.endswith("| None") else " | None = None"
        lines.append(f"        {argument(field)}: {kind}{rest},")
    lines.append(f"    ) -> {result}:")
    notes = [f"{argument(field)}: {field.description}" for field in fields if field.description]
    lines += docstring([method.description, *notes], "        ")
    params = ", ".join(f'"{field.name}": {argument(field)}' for field in fields)
    call = body.format(f'"{method.name}", {{{params}}}')
    return [*lines, f'        return cast("{result}", {call})']


def classes(api, prefix):
    """Return the blocking classes, or with the prefix `Async` those for asyncio."""

    def call(method):
        body, opening = ("await self._call({})", "async def") if prefix else ("self._call({})", "def")
        return define(method, spell(method.result, QUALIFIED), body, opening)

    def subscribe(method):
        result = "AsyncGenerator[{}, None]" if prefix else "Generator[{}, None, None]"
        return define(method, result.format(spell(method.result, QUALIFIED)), "self._subscribe({})")

    lines, groups = [], api.groups()
    plain = groups.pop("")
    for group, members in groups.items():
        lines += ["", "", f"class {prefix}{pascal(group)}Methods:"]
        lines += ["    def __init__(self, call: Call) -> None:", "        self._call = call"]
        lines += [line for method in members for line in call(method)]
    lines += [
        "",
        "",
        f"class {prefix}Methods:",
        "    def __init__(self, call: Call, subscribe: Call) -> None:",
    ]
    lines += ["        self._call = call", "        self._subscribe = subscribe"]
    lines += [f"        self.{group} = {prefix}{pascal(group)}Methods(call)" for group in groups]
    lines += [line for method in plain for line in call(method)]
    return lines + [line for method in api.subscriptions() for line in subscribe(method)]


def methods(api):
    lines = [
        *HEADER,
        "import builtins",
        "from collections.abc import AsyncGenerator, Callable, Generator",
        "from typing import Any, cast",
        "",
        "from . import types",
        "",
        f"MAX_LINE_BYTES = {api.max_line_bytes}",
        "",
        "Call = Callable[[str, dict[str, Any]], Any]",
    ]
    return "\n".join(lines + classes(api, "") + classes(api, "Async")) + "\n"

"""Writes the TypeScript client's types and methods."""

import textwrap

from model import NOTICE, Struct, Words, spell

LANGUAGE = {
    "string": "string",
    "integer": "number",
    "number": "number",
    "boolean": "boolean",
    "null": "null",
    "any": "unknown",
    "word": '"{}"',
    "reference": "{}",
    "array": "Array<{}>",
    "map": "Record<string, {}>",
}
QUALIFIED = {**LANGUAGE, "reference": "types.{}"}


def comment(text, indent=""):
    lines = textwrap.wrap(text.replace("*/", "*\\/"), 100, break_long_words=False, break_on_hyphens=False)
    if len(lines) > 1:
        return [f"{indent}/**", *(f"{indent} * {line}" for line in lines), f"{indent} */"]
    return [f"{indent}/** {line} */" for line in lines]


def declare(declaration, is_input=False):
    lines = ["", *comment(declaration.description)]
    name = declaration.name
    if isinstance(declaration, Words):
        lines.append(f"export type {name} =")
        for word, description in declaration.words.items():
            lines += [*comment(description, "  "), f'  | "{word}"']
        # A plain `string` would swallow the known words, and editors could no longer offer them.
        lines += ["  | (string & {})"] if declaration.is_open else []
        lines[-1] += ";"
    elif not isinstance(declaration, Struct):
        lines.append(f"export type {name} = {' | '.join(declaration.members)};")
    elif not declaration.fields:
        lines.append(f"export type {name} = Record<string, never>;")
    else:
        lines.append(f"export interface {name} {{")
        for field in declaration.fields:
            mark, rest = ("", "") if field.required else ("?", " | undefined" if is_input else "")
            lines += comment(field.description, "  ")
            lines.append(f"  {field.name}{mark}: {spell(field.schema, LANGUAGE)}{rest};")
        lines.append("}")
    return lines


def types(api):
    lines = [f"// {NOTICE}"]
    for declaration in api.types:
        lines += declare(declaration)
    for method in api.methods:
        lines += declare(method.params, is_input=True)
    return "\n".join(lines) + "\n"


def define(method, indent, ending, call="call", wrapper="Promise<{}>"):
    default = "" if any(field.required for field in method.params.fields) else " = {}"
    result = wrapper.format(spell(method.result, QUALIFIED))
    arguments = f"params: types.{method.params.name}{default}, options?: CallOptions"
    return [
        *comment(method.description, indent),
        f"{indent}{method.verb}{ending[0]}({arguments}): {result} =>",
        f'{indent}  this.{call}("{method.name}", params, options) as {result}{ending[1]}',
    ]


def methods(api):
    lines = [
        f"// {NOTICE}",
        "",
        'import type * as types from "./types.js";',
        "",
        f"export const MAX_LINE_BYTES = {api.max_line_bytes};",
        "",
        "export interface CallOptions {",
        "  /** Stops waiting for the call. A change that has begun still runs to its end. */",
        "  signal?: AbortSignal | undefined;",
        "}",
        "",
        "export abstract class Methods {",
        "  abstract call(method: string, params?: object, options?: CallOptions): Promise<unknown>;",
        "",
        "  protected abstract subscribe(method: string, params: object, options?: CallOptions): AsyncGenerator;",
    ]
    for method in api.subscriptions():
        lines += ["", *define(method, "  ", (" = ", ";"), "subscribe", "AsyncGenerator<{}, void>")]
    for group, members in api.groups().items():
        if group:
            lines += ["", f"  readonly {group} = {{"]
            lines += [line for method in members for line in define(method, "    ", (": ", ","))]
            lines.append("  };")
        else:
            lines += [line for method in members for line in ["", *define(method, "  ", (" = ", ";"))]]
    return "\n".join([*lines, "}"]) + "\n"

"""Fills in the tables of docs/protocol.md."""

import re

from model import COMMAND


def table(head, rows):
    cells = [head, ["---"] * len(head), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in cells)


def methods(api):
    def row(method):
        params = [f"**`{one.name}`**" if one.required else f"`{one.name}`" for one in method.params.fields]
        return [f"`{method.name}`", ", ".join(params), method.description]

    return table(["Method", "Parameters", "What it does"], map(row, api.methods))


def codes(api):
    words = next(declaration for declaration in api.types if declaration.name == "Code").words
    return table(["`data.code`", "Cause"], [[f"`{word}`", text] for word, text in words.items()])


def fill(page, api):
    for name, write in (("methods", methods), ("codes", codes)):
        start, end = f"<!-- {name}: written by `{COMMAND}` -->\n", f"<!-- end of {name} -->"
        before, after = re.split(f"{re.escape(start)}.*{re.escape(end)}", page, flags=re.DOTALL)
        page = f"{before}{start}\n{write(api)}\n{end}{after}"
    return page

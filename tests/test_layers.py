"""Imports run one way, and no verb imports another."""

import re

import pytest

from support import REPO

BELOW = {
    "api": set(),
    "rules": {"api"},
    "host": {"api", "rules"},
    "client": {"api", "rules", "host"},
    "worktree": {"api", "rules", "host"},
    "session": {"api", "rules", "host", "worktree"},
    "ops": {"api", "rules", "host", "worktree", "session", "client"},
    "server": {"api", "rules", "host", "worktree", "session", "ops"},
}


def code(file):
    return re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]")[0])


def named(text, root):
    """Return the modules that follow `root::`, alone or in braces."""
    found = re.findall(rf"\b{root}::(\w+|\{{[^;]*\}})", text)
    return {
        name
        for names in found
        for name in re.findall(r"(?<![:\w])[a-z_]+", re.sub(r"::\{[^}]*\}", "", names))
    }


def modules(layer):
    """Return, for each module of a layer, the others there that it imports."""
    top, graph = REPO / "src" / layer, {}
    for file in top.rglob("*.rs"):
        parts = file.relative_to(top).with_suffix("").parts
        depth = len(parts) - (parts[-1] == "mod")
        if depth:
            imports = named(code(file), f"crate::{layer}") | named(code(file), "::".join(["super"] * depth))
            graph.setdefault(parts[0], set()).update(imports - {parts[0]})
    return {name: imports & graph.keys() for name, imports in graph.items()}


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_those_below_it(layer):
    files = list((REPO / "src" / layer).rglob("*.rs"))
    assert files
    assert {
        str(file): above for file in files if (above := named(code(file), "crate") - BELOW[layer] - {layer})
    } == {}


def test_no_verb_imports_another():
    assert {verb: others for verb, others in modules("ops").items() if others} == {}


@pytest.mark.parametrize("layer", ["session", "worktree"])
def test_a_layers_modules_have_no_cycle(layer):
    graph = modules(layer)
    while free := {name for name, imports in graph.items() if not imports & graph.keys()}:
        graph = {name: imports for name, imports in graph.items() if name not in free}
    assert {name: imports & graph.keys() for name, imports in graph.items()} == {}


def test_the_rules_touch_nothing_outside():
    outside = (
        r"std::(fs|env|process|thread|net)\b|SystemTime|Instant|\.(exists|is_dir|is_file|canonicalize)\(\)"
    )
    assert [file.name for file in (REPO / "src/rules").rglob("*.rs") if re.search(outside, code(file))] == []

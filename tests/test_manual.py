"""The man pages and the command reference. That each example parses is tested in clients/ccs/cli.rs."""

import re
import shutil

from support import REPO, need


def test_the_command_reference_is_fresh(world):
    fresh = world.ccs("man", "--markdown").ok().out
    advice = "docs/cli.md is stale; run: cargo run -q --bin ccs -- man --markdown > docs/cli.md"
    assert (REPO / "docs/cli.md").read_text() == fresh, advice


def test_every_verb_has_a_page_that_formats_cleanly_with_the_examples_of_its_help(world):
    need(shutil.which("groff"), "groff")
    directory = world.home / "share/man/man1"
    world.ccs("man", "--dir", directory).ok()
    verbs = re.findall(r"^## ccs(.*)$", world.ccs("man", "--markdown").ok().out, re.MULTILINE)
    assert {"", " new", " top"} <= set(verbs)
    pages = {verb: f"ccs{verb.replace(' ', '-')}.1" for verb in verbs}
    assert {path.name for path in directory.iterdir()} == set(pages.values())
    for verb, page in pages.items():
        shown = world.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", directory / page).ok()
        assert shown.err == "", page
        examples = world.ccs(*verb.split(), "--help").ok().out.split("Examples:\n")[1].split("\n\n")[0]
        for example in examples.splitlines():
            assert example.strip() in shown.out, page
        for reference in re.findall(r"(ccs[a-z-]*)\(1\)", shown.out):
            assert f"{reference}.1" in pages.values(), page


def test_a_terminal_gets_the_page_through_man_and_a_pipe_gets_its_source(world):
    source = world.ccs("man", "kill").ok().out
    assert ".TH CCS-KILL 1" in source
    world.script("man", 'cp "$1" ~/opened')
    assert world.terminal("ccs", "man", "kill").wait() == 0
    assert (world.home / "opened").read_text() == source
    assert list((world.root / "tmp").iterdir()) == []


def test_refusals(world):
    world.ccs("man", "kil").fails(2, "kil", "ccs help")
    world.ccs("man", "--dir", world.write("file")).fails(1, "cannot write", "file")


def test_the_top_help_describes_every_verb(world):
    for result in (world.ccs("--help").ok().out, world.ccs("help").ok().out, world.ccs().fails(2).err):
        assert re.search(r"^  kill +End a session", result, re.MULTILINE)
        assert not re.search(r"^  [a-z]+ *$", result, re.MULTILINE)

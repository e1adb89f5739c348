"""The docs and tips: their commands run, their links lead somewhere, and they name every setting."""

import re

import pytest

from support import REPO, until

PAGES = sorted([*REPO.glob("*.md"), *REPO.glob("docs/*.md"), *REPO.glob("clients/*/README.md")])


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    # The set-up, test and benchmark scripts are too long to run here, and need only be there.
    return [re.sub(r"^(scripts/\w+).*", rf"test -x {REPO}/\1", block, flags=re.M) for block in blocks]


def name(page):
    return str(page.relative_to(REPO))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name)
def test_the_commands_of_a_page_run_in_order(world, page):
    world.repo("api")
    world.standin(remote_control=True)
    world.script("notify-send", "true")
    world.run("bash", "-euxo", "pipefail", "-c", "".join(commands(page))).ok()


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    readme = (REPO / "README.md").read_text()
    assert [page.name for page in REPO.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_every_setting_is_described(world):
    described = set(re.findall(r"`(CCS_\w+)`", (REPO / "docs/configuration.md").read_text()))
    assert described == {*world.ccs("config", "--json").ok().json["settings"], "CCS_SOCKET"}


def test_the_notice_script_tells_of_a_session_that_needs_a_person(world):
    world.run("bash", "-ec", commands(REPO / "docs/notices.md")[0]).ok()
    notices = world.write("notices")
    world.script("notify-send", f'echo "$3" >>{notices}')
    world.new(world.repo("api"))
    world.spawn(world.home / ".local/bin/ccs-notices")
    world.type("api", "RUN touch x")
    until(lambda: notices.read_text() == "api: permission prompt\n", notices.read_text)


def test_a_likely_mistake_gets_the_right_tip(world):
    world.ccs("new", "api", "fix", "the", "bug").fails(2, "put -- before the first message")
    world.ccs("stop", "api").fails(2, "ccs kill <slug>")

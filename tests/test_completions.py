"""Completion, with the Tab key in the real shells."""

import shutil

import pytest

from support import BIN_DIR, need, until

# Each start-up file loads the script as the docs say.
SHELLS = {
    "bash": ("bash --noprofile --rcfile ~/rc", "PS1='ready> '\neval \"$(ccs completions bash)\""),
    "zsh": ("zsh -d", "PS1='ready> '\nsource <(ccs completions zsh)"),
    "zsh-fpath": (
        "zsh -d",
        "PS1='ready> '\nmkdir ~/f; ccs completions zsh > ~/f/_ccs\n"
        "fpath=(~/f $fpath); autoload -Uz compinit; compinit -u",
    ),
    "fish": (
        "fish --no-config -C 'source ~/rc'",
        "function fish_prompt; echo 'ready> '; end\nccs completions fish | source",
    ),
}


class Shell:
    def __init__(self, world, name):
        command, start_up = SHELLS[name]
        need(shutil.which(command.split()[0]), command.split()[0])
        self.world = world
        self.result = world.home / "arguments"
        # The real ccs completes, and a line that is entered only records its arguments.
        world.script(
            "ccs",
            f'[ "$1" = completions ] && exec {BIN_DIR}/ccs "$@"\n'
            f'printf "%s\\n" "$@" > ~/partial && mv ~/partial {self.result}',
        )
        for file in ("rc", ".zshrc"):
            world.write(file, start_up + "\n")
        self.pane = world.start_pane("shell", f"exec {command}")
        world.expect(self.pane, "ready>")

    def complete(self, text):
        """Type `text`, press Tab and Enter, and return the arguments that ccs got."""
        self.result.unlink(missing_ok=True)
        self.world.keys(self.pane, "-l", text)
        self.world.keys(self.pane, "Tab", "Enter")
        until(self.result.exists, lambda: f"the line to run:\n{self.world.screen(self.pane)}")
        return self.result.read_text().splitlines()


def offered(world, line, **options):
    result = world.ccs("completions", "fish", f"--line={line}", **options).ok()
    assert result.err == ""
    kind, *rows = result.out.splitlines()
    return [row.split("\t")[0] for row in rows] if kind == "words" else kind


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_in_a_real_shell(world, name):
    odd = "odd $(touch ran) 'name' 日本:x"
    world.git(world.repo("api"), "branch", "fix/login")
    world.repo(odd)
    world.write("task list.md")
    world.directory("notes")
    world.new("api")
    shell = Shell(world, name)

    assert shell.complete("ccs atta") == ["attach"]
    assert shell.complete("ccs ls --js") == ["ls", "--json"]
    assert shell.complete("ccs kill --force a") == ["kill", "--force", "api"]
    assert shell.complete("true && ccs attach ") == ["attach", "api"]
    assert shell.complete("ccs new --model x ap") == ["new", "--model", "x", "api"]
    assert shell.complete("ccs new api@f") == ["new", "api@fix/login"]
    world.git(world.repo(world.home / "code/app"), "branch", "topic")
    assert shell.complete("ccs new ~/code/app@t") == ["new", f"{world.home}/code/app@topic"]
    assert shell.complete("ccs new od") == ["new", odd]
    assert shell.complete("ccs new 'od") == ["new", odd]
    assert shell.complete(r"ccs new odd\ ") == ["new", odd]
    assert shell.complete("ccs new --prompt-file ta") == ["new", "--prompt-file", "task list.md"]
    assert shell.complete("ccs new --prompt-file=ta") == ["new", "--prompt-file=task list.md"]
    assert shell.complete("ccs new ./work/no")[1].rstrip("/") == "./work/notes"
    assert shell.complete("ccs kill ta") == ["kill", "ta"]
    assert not (world.home / "ran").exists()

    world.new(world.directory("later"))
    assert shell.complete("ccs attach l") == ["attach", "later"]


def test_slugs_are_the_sessions_under_the_prefix_and_start_no_server(world):
    for name in ("cc/api", "cc/-dotfiles", "cc/tmp-0a1b2c3d", "mine", "x/web"):
        world.start_pane(name, "cat")
    assert offered(world, "ccs attach ") == ["-dotfiles", "api", "tmp-0a1b2c3d"]
    assert offered(world, "ccs attach -d") == ["-dotfiles"]
    assert offered(world, "ccs attach ", env={"CCS_PREFIX": "x/"}) == ["web"]
    assert offered(world, "ccs kill api ") == ["--host", "--self", "--force", "--json", "--help"]
    assert not world.socket.exists()


def test_each_repository_is_offered_by_a_name_that_resolves_to_it(world):
    paths = {str(world.repo(name)) for name in ("api", "one/web", "two/web", "one/tmp", "one/hub")}
    world.repo("line\nbreak")
    names = offered(world, "ccs new ")
    assert names == ["api", "one/hub", "one/tmp", "one/web", "two/web"]
    assert {world.ccs("resolve", name, "--json").ok().json["path"] for name in names} == paths
    assert offered(world, "ccs new acme/") == ["acme/api"]
    assert offered(world, "ccs new ../") == "directories"
    assert offered(world, "ccs new api -- ") == []


def test_a_target_means_what_it_means_to_the_verbs(world):
    repo = world.repo(world.home / "code/app")
    world.git(repo, "branch", "topic")
    assert offered(world, "ccs new app@") == "directories"
    world.trust(repo)
    world.new(repo)
    assert offered(world, "ccs new a") == ["app"]
    for target in ("app", "~/code/app", str(repo), ".", ""):
        for verb in ("new", "attach"):
            assert offered(world, f"ccs {verb} {target}@t", cwd=repo) == [f"{target}@topic"]
    assert offered(world, "ccs attach ~/co") == "directories"


def test_verbs_flags_and_choices_come_from_the_parser(world):
    verbs = offered(world, "ccs ")
    assert {"new", "top", "help"} <= set(verbs)
    assert "hook" not in verbs
    assert offered(world, "ccs completions ") == ["bash", "zsh", "fish"]
    assert offered(world, "ccs completions --") == ["--help"]
    assert offered(world, "ccs help ki") == offered(world, "ccs man ki") == ["kill"]
    assert offered(world, "ccs nonsense ") == []


def test_a_missing_tmux_or_a_bad_setting_stays_quiet(world):
    world.configure(CCS_NEW_TIMEOUT="soon", NONSENSE="1")
    assert offered(world, "ccs attach ") == []
    assert offered(world, "ccs attach ", env={"CCS_TMUX_BIN": "no-such-tmux"}) == []


def test_each_verb_is_offered_the_names_that_it_takes(world):
    world.repo("web")
    for name in ("cc/api", "cc/tmp-0a1b2c3d"):
        world.start_pane(name, "cat")
    slugs = ["api", "tmp-0a1b2c3d"]
    for line, expected in [
        *((verb, slugs) for verb in ("attach", "send", "wait", "read", "kill")),
        *((verb, ["web"]) for verb in ("new", "resolve", "trust", "adopt")),
        ("wait api --timeout 5m", ["tmp-0a1b2c3d"]),
        ("send api", []),
        ("send api --file", "files"),
        ("restore", [*slugs, "web"]),
        ("promote", ["tmp-0a1b2c3d"]),
        ("promote tmp-0a1b2c3d", "directories"),
        ("hub agent --autostart", ["on", "login", "off"]),
    ]:
        assert offered(world, f"ccs {line} ") == expected, line
    assert offered(world, "ccs hub st") == offered(world, "ccs man hub st") == ["status"]
    assert offered(world, "ccs hub agent --autostart=l") == ["--autostart=login"]

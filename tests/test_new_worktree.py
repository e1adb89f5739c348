"""`ccs new repo@branch`."""

import json
import signal

import pytest

from support import parallel, processes, until
from support.gc import collect, killed_at
from support.worktrees import branches, hook, made, slow_filter


def upstream(world, repo, branch):
    return world.git(repo, "for-each-ref", "--format=%(upstream:short)", f"refs/heads/{branch}")


def test_a_new_branch_starts_at_head_and_the_checkout_stays_clean(world):
    repo = world.repo("api")
    exclude = world.write(repo / ".git/info/exclude", "no-newline")
    session = world.new("api@feat/x")
    path = repo / ".worktrees/feat-x"
    assert (session["slug"], session["path"]) == ("api--feat-x", str(path))
    assert world.git(path, "rev-parse", "HEAD") == world.git(repo, "rev-parse", "HEAD")
    assert world.ls()["api--feat-x"]["worktree"] == {"repo": str(repo), "branch": "feat/x"}
    world.new("api@other")
    assert exclude.read_text() == "no-newline\n/.worktrees/\n"
    assert world.git(repo, "status", "--porcelain") == ""
    assert not world.new(path)["created"]


def test_an_existing_branch_and_worktree_are_reused(world):
    repo = world.repo("api")
    old = world.git(repo, "rev-parse", "HEAD")
    world.git(repo, "branch", "old")
    world.commit(repo)
    path = world.new("api@old")["path"]
    assert world.git(path, "rev-parse", "HEAD") == old
    notes = world.write(f"{path}/notes", "mine")
    world.ccs("kill", "api--old").ok()
    assert world.new("api@old")["path"] == path
    assert notes.read_text() == "mine"


def test_a_branch_on_exactly_one_remote_is_tracked(world):
    repo = world.repo("api")
    world.remote(repo)
    world.remote(repo, "fork")
    for remote, branch in [("fork", "once"), ("fork", "twice"), ("origin", "twice"), ("origin", "team/deep")]:
        world.git(repo, "push", remote, f"main:{branch}")
    pushed, head = world.git(repo, "rev-parse", "HEAD"), world.commit(repo)
    for branch in ("once", "twice", "deep"):
        world.new(f"api@{branch}")
    assert [upstream(world, repo, branch) for branch in ("once", "twice", "deep")] == ["fork/once", "", ""]
    assert world.git(repo, "rev-parse", "once", "twice", "deep").split() == [pushed, head, head]


def test_a_base_gives_a_start_and_no_upstream(world):
    repo = world.repo("api")
    world.remote(repo)
    world.commit(repo)
    world.new("api@fix", "--base", "origin/main")
    assert world.git(repo, "rev-parse", "fix") == world.git(repo, "rev-parse", "origin/main")
    assert upstream(world, repo, "fix") == ""


def test_a_base_does_not_move_an_existing_branch(world):
    repo = world.repo("api")
    world.git(repo, "branch", "fix")
    before = world.git(repo, "rev-parse", "fix")
    world.commit(repo)
    assert "base" in world.ccs("new", "api@fix", "--base", "main").err
    assert world.git(repo, "rev-parse", "fix") == before


def test_a_tag_is_not_taken_for_the_branch(world):
    repo = world.repo("api")
    world.git(repo, "tag", "v1")
    assert world.git(world.new("api@v1")["path"], "symbolic-ref", "HEAD") == "refs/heads/v1"


def test_worktreeinclude_copies_only_ignored_files_that_match(world):
    patterns = {".gitignore": ".env\n*.key\nbuild/\n", ".worktreeinclude": ".env\n*.key\n!no.key\n*.md\n"}
    repo = world.repo("api", {**patterns, "README.md": "committed"})
    for name in (".env", "deep/a b.key", "no.key", "build/out", "untracked.md", "README.md"):
        world.write(repo / name, "local")
    (repo / ".env").chmod(0o600)
    for branch in ("first", "second"):
        world.new(f"api@{branch}")
        path = repo / ".worktrees" / branch
        files = {str(file.relative_to(path)) for file in path.rglob("*") if file.is_file()}
        assert files == {".git", *patterns, "README.md", ".env", "deep/a b.key"}
        assert (path / "README.md").read_text() == "committed"
        assert (path / ".env").stat().st_mode & 0o777 == 0o600


def test_worktreeinclude_never_writes_through_or_over_the_branchs_files(world):
    repo = world.repo("api", {".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    outside = world.directory("outside")
    world.git(repo, "switch", "-c", "odd")
    (repo / "config").symlink_to(outside)
    world.write(repo / ".env", "the branch's")
    world.git(repo, "add", "-f", ".env")
    world.commit(repo)
    world.git(repo, "switch", "main")
    world.write(repo / ".env", "secret")
    world.write(repo / "config/.env", "secret")
    world.new("api@odd")
    assert (repo / ".worktrees/odd/.env").read_text() == "the branch's"
    assert list(outside.iterdir()) == []


def test_many_branches_of_one_repository_at_once(world):
    repo = world.repo("api")
    results = parallel(world.new, [f"api@b{number % 8}" for number in range(16)])
    assert sum(result["created"] for result in results) == len(world.ls()) == 8
    assert (repo / ".git/info/exclude").read_text().count("/.worktrees/") == 1


def test_a_callers_git_variables_redirect_nothing(world):
    repo, other = world.repo("api"), world.repo("other")
    in_hook = {"GIT_DIR": other / ".git", "GIT_WORK_TREE": other, "GIT_INDEX_FILE": other / ".git/index"}
    world.new("api@fix", env=in_hook)
    assert (branches(world, repo), branches(world, other)) == (["fix", "main"], ["main"])
    assert not world.launches()[0]["env"].keys() & in_hook.keys()


def test_another_branch_at_the_same_path_is_refused(world):
    repo = world.repo("api")
    world.new("api@feat/x")
    world.ccs("new", "api@feat-x").fails(1, "feat/x")
    assert branches(world, repo) == ["feat/x", "main"]


@pytest.mark.parametrize(
    "args", ["api@main", "api@a..b", "api@-f", "api@HEAD", "api@fix --base nothing", "api@fix --base=--force"]
)
def test_what_git_refuses_leaves_nothing(world, args):
    repo = world.repo("api")
    assert world.ccs("new", *args.split()).json["error"]["exit"] in (1, 2)
    assert branches(world, repo) == ["main"]
    assert not (repo / ".worktrees").exists()
    assert world.tmux_sessions() == []


def test_other_refusals(world):
    world.ccs("new", f"{world.directory('plain')}@fix").fails(1, "repository")
    world.repo("tracked", {".worktrees/file": ""})
    world.ccs("new", "tracked@fix").fails(1, ".worktrees")
    repo = world.repo("api")
    world.ccs("new", "api@fix", env={"CCS_GIT_BIN": "no-such-git"}).fails(1, "git")
    notes = world.write(repo / ".worktrees/taken/notes", "mine")
    world.ccs("new", "api@taken").fails(1, "taken")
    assert notes.read_text() == "mine"
    assert branches(world, repo) == ["main"]
    assert world.tmux_sessions() == []


def test_a_worktree_that_was_deleted_by_hand_comes_back_or_says_how(world):
    world.repo("api")
    path = world.new("api@fix")["path"]
    world.ccs("kill", "api--fix").ok()
    world.run("rm", "-rf", path).ok()
    result = world.ccs("new", "api@fix")
    assert result.code == 0 or "ccs gc" in result.err, result


def test_a_failing_checkout_hook_does_not_lose_the_included_files(world):
    repo = world.repo("api", {".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    world.write(repo / ".env", "secret")
    failing = hook(world, repo, "post-checkout", "echo lfs is missing >&2; exit 2")
    assert "lfs is missing" in world.ccs("new", "api@fix").err
    failing.unlink()
    world.new("api@fix")
    assert (repo / ".worktrees/fix/.env").read_text() == "secret"


def test_japanese_branches_of_one_length_are_not_mixed_up(world):
    world.repo("api")
    first = world.new("api@修正")
    second = world.ccs("new", "api@追加")
    assert second.code == 1 or second.json["path"] != first["path"]


def test_new_says_whether_it_made_or_opened_the_branch(world):
    repo = world.repo("api")
    world.remote(repo)
    world.git(repo, "branch", "old")
    world.git(repo, "push", "origin", "main:theirs")
    assert "made the branch fix from main" in world.ccs("new", "api@fix").ok().err
    assert "opened the existing branch old" in world.ccs("new", "api@old").ok().err
    assert "tracks origin/theirs" in world.ccs("new", "api@theirs").ok().err
    assert "branch" not in world.ccs("new", "api@fix").ok().err


@pytest.mark.parametrize("move", ["branch -m feat/login", "switch -q -c other", "checkout -q --detach"])
@pytest.mark.parametrize("is_marked", [True, False])
def test_a_session_that_has_left_its_branch_is_still_the_one(world, move, is_marked):
    repo = world.repo("api")
    if not is_marked:
        world.worktree(repo, "fix")
    first = world.new("api@fix")
    world.git(first["path"], *move.split())
    again = world.new("api@fix", "--label", "pr=7")
    assert (again["sessionId"], again["created"]) == (first["sessionId"], False)
    assert world.ls()["api--fix"]["labels"] == {"pr": "7"}
    if now := world.git(first["path"], "branch", "--show-current"):
        assert world.new(f"api@{now}")["sessionId"] == first["sessionId"]
    world.ccs("kill", "api--fix").ok()
    result = world.ccs("new", "api@fix")
    assert "has left that branch" in result.ok().err if is_marked else result.code == 1


def test_a_base_of_head_is_that_of_the_checkout_at_hand(world):
    repo = world.repo("api")
    a = made(world, "api@a")
    first, second = world.commit(a), world.commit(a)
    world.new(".@b", "--base", "HEAD", cwd=a)
    world.new("api@c", "--base", "HEAD~", cwd=a)
    world.new(f"{a}@d", "--base", "@")
    world.new(".@e", cwd=a)
    main = world.git(repo, "rev-parse", "main")
    assert world.git(repo, "rev-parse", *"bcde").split() == [second, first, second, main]


MANY = {f"src/{number:03}": f"{number}\n" for number in range(200)}


def assert_whole(world, repo):
    path = repo / ".worktrees/fix"
    assert len(list((path / "src").iterdir())) == 200 and (path / ".env").read_text() == "secret"
    assert world.git(path, "status", "--porcelain", "--untracked-files=no") == ""
    assert "locked" not in world.git(repo, "worktree", "list", "--porcelain")
    assert world.git(repo, "config", "branch.fix.ccsBase") == "refs/heads/main"


def large(world):
    repo = world.repo("api", {**MANY, ".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    world.write(repo / ".env", "secret")
    return repo


def cut_short(world, repo, victims):
    reached, gate = slow_filter(world, repo, "src/003")
    first = world.spawn("ccs", "new", "api@fix")
    until(reached.exists, "the checkout to begin")
    pids = [pid for name in victims for pid in world.processes(name)]
    processes.send_signal(pids, signal.SIGSTOP)
    world.kill(*pids)
    assert world.finish(first).code == 1
    if "ccsd" in victims:
        world.kill_server()
    return gate


@pytest.mark.parametrize("victims", ["git", "ccsd", "git ccsd"])
def test_a_checkout_that_was_killed_is_finished_by_a_repeat(world, victims):
    repo = large(world)
    ran = world.root / "hook.ran"
    hook(world, repo, "post-checkout", f"echo $3 >>{ran}")
    gate = cut_short(world, repo, victims.split())
    notes = world.write(repo / ".worktrees/fix/notes", "mine")
    assert "cut short" in world.ccs("gc").ok().out
    second = world.spawn("ccs", "new", "api@fix")
    gate.touch()
    world.finish(second).ok()
    assert_whole(world, repo)
    assert notes.read_text() == "mine" and ran.read_text() == "1\n"


def test_an_edit_in_a_half_made_worktree_is_not_overwritten(world):
    repo = large(world)
    cut_short(world, repo, ["git"]).touch()
    edited = world.write(repo / ".worktrees/fix/src/001", "mine")
    world.write(repo / ".worktrees/fix/src/002", "")
    world.ccs("new", repo / ".worktrees/fix").fails(1, "src/001")
    assert edited.read_text() == "mine"
    edited.unlink()
    world.new(repo / ".worktrees/fix")
    assert_whole(world, repo)


@pytest.mark.parametrize("step", ["worktree-added", "worktree-marked", "worktree-filled"])
def test_a_repeat_finishes_what_follows_the_checkout(world, step):
    repo = large(world)
    killed_at(world, step, "new", "api@fix")
    world.new("api@fix")
    assert_whole(world, repo)


def test_a_checkout_that_fails_leaves_no_branch_of_ccs(world):
    repo = world.repo("api", {"secret": "x"})
    world.remote(repo)
    world.git(repo, "push", "origin", "main:theirs")
    world.git(repo, "branch", "mine")
    world.write(repo / ".git/info/attributes", "secret filter=crypt\n")
    world.git(repo, "config", "filter.crypt.smudge", "echo no key >&2; exit 1")
    world.git(repo, "config", "filter.crypt.required", "true")
    for branch in ("fix", "theirs", "mine"):
        world.ccs("new", f"api@{branch}").fails(1, "no key")
    assert branches(world, repo) == ["main", "mine"] and not (repo / ".worktrees").exists()
    assert "theirs" not in (repo / ".git/config").read_text()


def test_included_links_and_directories_arrive_usable(world):
    names = ".env\n.env.local\nkeys\ncache\n"
    repo = world.repo("api", {".gitignore": f"{names}data\n", ".worktreeinclude": names})
    world.write(repo.parent / "shared.env", "shared")
    world.write(repo / "data/file", "data")
    world.write(repo / "keys/key", "key").parent.chmod(0o700)
    for name, target in {".env": "../shared.env", ".env.local": "keys/key", "cache": "data"}.items():
        (repo / name).symlink_to(target)
    path = made(world, "api@fix")
    assert [(path / name).read_text() for name in (".env", ".env.local", "cache/file")] == [
        "shared",
        "key",
        "data",
    ]
    assert (path / ".env.local").resolve() == path / "keys/key"
    assert (path / "keys").stat().st_mode & 0o777 == 0o700
    assert collect(world)[path]["outcome"] == "done"
    assert (repo / "data/file").exists() and (repo / ".env").read_text() == "shared"


def test_the_hint_for_an_untrusted_repository_trusts_all_its_worktrees(either):
    repo = either.repo(either.home / "work/api")
    either.ccs("new", f"{repo}@a").fails(1, "`ccs trust ~/work/api`")
    either.ccs("trust", repo).ok()
    either.new(f"{repo}@a")
    either.new(f"{repo}@b")


@pytest.mark.parametrize("layout", ["usual", "bare"])
def test_a_worktree_does_not_ask_again_about_mcp_servers(real, layout):
    servers = {"mcpServers": {"yes": {"command": "cat"}, "no": {"command": "cat"}}}
    main = real.repo("api", {".mcp.json": json.dumps(servers)})
    if layout == "bare":
        shop = real.ghq / "github.com/acme/shop"
        real.git(main, "clone", "-q", "--bare", ".", shop / ".bare")
        real.git(shop / ".bare", "worktree", "add", "-q", main := shop / "main")
    # This is what Claude Code writes when the dialog is answered.
    real.write(".config/git/ignore", "**/.claude/settings.local.json\n")
    answers = {"enabledMcpjsonServers": ["yes"], "disabledMcpjsonServers": ["no"]}
    real.write(main / ".claude/settings.local.json", json.dumps(answers))
    real.new(f"{main}@fix", "--", "hello")
    until(lambda: real.messages() == ["hello"])

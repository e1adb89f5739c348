"""`ccs new repo@branch`."""

import pytest

from support import parallel


def upstream(world, repo, branch):
    return world.git(repo, "for-each-ref", "--format=%(upstream:short)", f"refs/heads/{branch}")


def branches(world, repo):
    return world.git(repo, "branch", "--format=%(refname:short)").split()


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
    hook = {"GIT_DIR": other / ".git", "GIT_WORK_TREE": other, "GIT_INDEX_FILE": other / ".git/index"}
    world.new("api@fix", env=hook)
    assert (branches(world, repo), branches(world, other)) == (["fix", "main"], ["main"])
    assert not world.launches()[0]["env"].keys() & hook.keys()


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
    hook = repo / ".git/hooks/post-checkout"
    hook.symlink_to(world.script("hook", "echo lfs is missing >&2; exit 2"))
    assert "lfs is missing" in world.ccs("new", "api@fix").err
    hook.unlink()
    world.new("api@fix")
    assert (repo / ".worktrees/fix/.env").read_text() == "secret"


def test_japanese_branches_of_one_length_are_not_mixed_up(world):
    world.repo("api")
    first = world.new("api@修正")
    second = world.ccs("new", "api@追加")
    assert second.code == 1 or second.json["path"] != first["path"]

"""Targets and slugs."""

import hashlib
import re

import pytest


def resolve(world, target, **options):
    found = world.ccs("resolve", target, "--json", **options).ok().json
    assert list(found) == ["slug", "path"]
    return found["slug"], found["path"]


def short_hash(path):
    return hashlib.sha256(str(path).encode()).hexdigest()[:6]


def test_every_spelling_gives_one_slug_and_path(world):
    repo = world.repo("rust-lang/rust")
    world.repo("acme/trust")
    (world.home / "link").symlink_to(repo)
    relative = repo.relative_to(world.home)
    names = ["rust", "rust-lang/rust", "github.com/rust-lang/rust", "link", f"{repo}/"]
    for target in [*names, repo, relative, f"./{relative}", f"~/{relative}", f"../home/{relative}"]:
        assert resolve(world, target) == ("rust", str(repo)), target
    assert world.ccs("resolve", ".", cwd=repo).out == f"rust\t{repo}\n"


def test_a_relative_directory_beats_a_ghq_name(world):
    world.repo("api")
    local = world.directory("api")
    assert resolve(world, "api", cwd=local.parent)[1] == str(local)


def test_names_are_compared_literally_and_whole(world):
    world.repo("a.b")
    for target in ("a*", "a.", ".b", "a[.]b", "me/a.b", "./a.b", "/missing", world.write("file")):
        assert world.ccs("resolve", target).fails(1, "ccs: ").out == ""


def test_an_ambiguous_name_lists_its_owners(world):
    repos = [world.repo("one/api"), world.repo("two/api")]
    world.ccs("resolve", "api").fails(1, "one/api", "two/api")
    assert resolve(world, "one/api")[0] == "one-api"
    assert resolve(world, repos[1])[0] == "two-api"


def test_ghq_roots(world):
    default = world.repo("default")
    first, second, by_url = (world.repo(world.home / name / "host/owner" / name) for name in "abc")
    for key, root in [
        ("ghq.root", "~/a"),
        ("ghq.root", world.home / "b"),
        ("ghq.https://x.test/.root", "~/c"),
    ]:
        world.git(world.home, "config", "--global", "--add", key, root)
    elsewhere = world.directory("elsewhere")
    for repo in (first, second, by_url):
        assert resolve(world, repo.name, cwd=elsewhere)[1] == str(repo)
    world.ccs("resolve", "default").fails()
    env = {"GHQ_ROOT": f"{world.ghq}:{world.home / 'a'}"}
    assert resolve(world, "default", env=env)[1] == str(default)
    assert resolve(world, "a", env=env, cwd=elsewhere)[1] == str(first)
    world.ccs("resolve", "b", env=env, cwd=elsewhere).fails()


def test_the_ghq_walk_stops_at_repositories_and_lists_links(world):
    repo = world.repo("api")
    world.repo(repo / "vendor/inner")
    world.worktree(repo, "fix")
    outside = world.repo(world.home / "outside/target")
    (repo.parent / "linked").symlink_to(outside)
    (repo.parent / "loop").symlink_to(world.ghq)
    world.ccs("resolve", "inner").fails()
    world.ccs("resolve", "fix").fails()
    assert resolve(world, "linked") == ("target", str(outside))
    assert resolve(world, "api")[0] == "api"


def test_git_is_optional(world):
    repo = world.repo("api")
    assert resolve(world, "api", env={"CCS_GIT_BIN": "no-such-git"}) == ("api", str(repo))


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("my.app v2", "my-app-v2"),
        ("Keep_this-1", "Keep_this-1"),
        ("a@b", "a-b"),
        ("hub", "work-hub"),
        ("日本語", "dir-{hash}"),
        ("é-app-日本", "app-{hash}"),
    ],
)
def test_slugs(world, name, slug):
    path = world.directory(name)
    assert resolve(world, path) == (slug.format(hash=short_hash(path)), str(path))


def test_a_slug_that_another_directory_holds_gets_a_hash(world):
    first, second = world.directory("one/app"), world.directory("two/app")
    assert world.new(first)["slug"] == "app"
    assert resolve(world, first)[0] == "app"
    assert resolve(world, second)[0] == world.new(second)["slug"] == f"app-{short_hash(second)}"
    world.ccs("kill", "app").ok()
    again = world.new(second)
    assert (again["slug"], again["created"]) == (f"app-{short_hash(second)}", False)


def test_the_hub_is_reserved(world):
    world.ccs("resolve", "hub").fails(1, "ccs hub up")
    world.ccs("resolve", "boss", env={"CCS_HUB_SLUG": "boss"}).fails(1, "ccs hub up")


def test_scratch(world):
    results = [resolve(world, target) for target in ("tmp", "--tmp")]
    for slug, path in results:
        assert re.fullmatch("tmp-[0-9a-f]{8}", slug)
        assert path == str(world.scratch / slug[4:])
    assert results[0] != results[1]
    assert not world.scratch.exists()
    (world.scratch / "old.one").mkdir(parents=True)
    assert resolve(world, world.scratch / "old.one")[0] == "tmp-old-one"
    world.repo("tmp")
    world.ccs("resolve", "tmp").fails(1, "acme/tmp", "--tmp")


def test_a_branch_target_creates_nothing(world):
    repo = world.repo("api")
    assert resolve(world, "api@feat/x") == ("api--feat-x", str(repo / ".worktrees/feat-x"))
    assert not (repo / ".worktrees").exists()
    assert world.git(repo, "branch", "--format=%(refname:short)") == "main"


def test_a_worktree_as_the_repository_half_means_its_main_repository(world):
    repo = world.repo("api")
    result = world.ccs("resolve", f"{world.worktree(repo, 'one')}@two", "--json").ok()
    assert result.json == {"slug": "api--two", "path": str(repo / ".worktrees/two")}
    assert result.err


def test_the_target_splits_at_its_last_at_sign(world):
    repo = world.repo(world.home / "me@work")
    assert resolve(world, f"{repo}@fix") == ("me-work--fix", str(repo / ".worktrees/fix"))


def test_only_linked_worktrees_on_a_branch_are_named_after_it(world):
    repo, library = world.repo("api"), world.repo("library")
    world.git(repo, "worktree", "add", "-b", "feat/x", world.home / "anywhere")
    world.git(repo, "worktree", "add", "--detach", world.home / "detached")
    world.git(repo, "submodule", "add", library, "module")
    world.git(repo, "clone", "--bare", ".", world.home / "bare.git")
    world.git(world.home / "bare.git", "worktree", "add", "-b", "b", world.home / "of-bare")
    (world.home / "anywhere/below").mkdir()
    targets = ["anywhere", "detached", repo / "module", "of-bare", "anywhere/below"]
    slugs = [resolve(world, target)[0] for target in targets]
    assert slugs == ["api--feat-x", "detached", "module", "bare--b", "below"]


@pytest.mark.parametrize("args", [[], ["a", "--tmp"], ["@"], ["api@"], ["a", "b"], [""]])
def test_bad_arguments(world, args):
    world.repo("api")
    assert world.ccs("resolve", *args).fails(2).out == ""

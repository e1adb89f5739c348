"""The part of a World that makes directories and git repositories."""

from pathlib import Path

GIT_CONFIG = """\
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gc]
auto = 0
[maintenance]
auto = false
"""


class Repos:
    def write(self, path, content=""):
        """Write a file, with its parents. A relative path is below the home directory."""
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def directory(self, name, trusted=True):
        """Make a plain directory below ~/work, by default one that the user has trusted already."""
        path = self.home / "work" / name
        path.mkdir(parents=True)
        if trusted:
            self.trust(path)
        return path

    def git(self, repo, *args):
        """Run git in `repo`, which must succeed, and return its output."""
        return self.run("git", *args, cwd=repo).ok().out.rstrip("\n")

    def commit(self, repo, files=None, message="Change"):
        """Write `files` ({name: content}), commit everything, and return the commit's id."""
        for name, content in (files or {}).items():
            self.write(Path(repo) / name, content)
        self.git(repo, "add", "-A")
        self.git(repo, "commit", "-q", "--allow-empty", "-m", message)
        return self.git(repo, "rev-parse", "HEAD")

    def repo(self, name, files=None):
        """Make a repository with one commit: `repo` or `owner/repo` under ghq's root, or at a Path."""
        if isinstance(name, Path):
            path = name
        else:
            path = self.ghq / "github.com" / (name if "/" in name else f"acme/{name}")
        path.mkdir(parents=True, exist_ok=True)
        self.git(path, "init", "-q")
        self.commit(path, files or {"README.md": "hello\n"}, "Start")
        return path

    def remote(self, repo, name="origin"):
        """Give `repo` a bare remote with main pushed to it, and return the remote's path."""
        path = self.root / "remotes" / f"{repo.parent.name}-{repo.name}-{name}.git"
        self.git(repo, "init", "-q", "--bare", path)
        self.git(repo, "remote", "add", name, path)
        self.git(repo, "push", "-q", "-u", name, "main")
        self.git(repo, "remote", "set-head", name, "main")
        return path

    def worktree(self, repo, branch):
        """Make a worktree on a new branch where ccs would, without ccs."""
        path = repo / ".worktrees" / branch.replace("/", "-")
        self.write(repo / ".git/info/exclude", "/.worktrees/\n")
        self.git(repo, "worktree", "add", "-q", "-b", branch, path)
        return path

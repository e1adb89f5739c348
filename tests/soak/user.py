"""What the user does by hand: their files, commits, tmux sessions and claudes."""

import contextlib
import json
import shutil

from support import encode_path, new_id, until
from support.basics import find

from .ledger import Process

# Each is close to a name that ccs manages, or to its prefix.
FOREIGN_SESSIONS = ["cc", "ccx/plain-1", "plain-1", "hub", "work"]


class User:
    def __init__(self, machine, ledger, random):
        self.machine, self.ledger, self.random = machine, ledger, random
        self.listener = f"stty -icanon; exec cat >>{machine.stray_input}"

    def write_file(self):
        machine = self.machine
        places = [*machine.worktrees(), *machine.scratch_directories(), machine.plain[0]]
        name = self.ledger.name("file")
        # gc may have removed the directory first, and then nothing was written.
        with contextlib.suppress(FileNotFoundError):
            (self.random.choice(places) / name).write_text(name)
            self.ledger.files.add(name)

    def commit(self):
        if worktrees := self.machine.worktrees():
            worktree, name = self.random.choice(worktrees), self.ledger.name("commit")
            script = 'cd "$1" && test -f .git && echo $2 >$2 && git add $2 && git commit -q -m $2'
            if self.machine.run("sh", "-c", script, "sh", worktree, name).code == 0:
                self.ledger.commits[name] = worktree.parents[1]

    def change_settings(self):
        """Write ~/.claude.json as Claude Code does when it gets the lock."""
        file, key = self.machine.trust_file, self.ledger.name("setting")
        lock, temporary = file.with_suffix(".json.lock"), file.with_suffix(".json.tmp")
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            lock.mkdir()
            held.callback(lock.rmdir)
            temporary.write_text(json.dumps({**json.loads(file.read_text()), key: True}))
            shutil.copymode(file, temporary)
            temporary.rename(file)
            self.ledger.settings[key] = True

    def open_foreign_sessions(self):
        for name in FOREIGN_SESSIONS:
            while name not in self.ledger.foreign_panes:
                command = ["new-session", "-d", "-P", "-F", "#{pane_pid}", "-s", name, self.listener]
                if pid := self.machine.tmux(*command, check=False):
                    self.ledger.foreign_panes[name] = Process.of(pid)

    def start_claude(self, place, conversation, is_own=False):
        """Resume a conversation at a terminal outside tmux."""
        own = {"SOAK_SHELL": "the user's"} if is_own else {}
        flags = ["--effort", "medium"] if is_own else []
        pid = self.machine.terminal(
            "claude", "--resume", conversation, *flags, cwd=place, env=own
        ).process.pid
        until((self.machine.claude_dir / f"sessions/{pid}.json").exists, f"claude to start in {place}")
        return Process.of(pid), place, conversation

    def start_foreign_claudes(self):
        """ccs has a record of these conversations, and so every reason to resume them."""
        for place in self.machine.foreign:
            session = self.machine.new(place)
            self.machine.ccs("send", session["slug"], "--wait", "hello").ok()
            self.machine.tmux("kill-session", "-t", f"={session['tmux']}:")
            until(lambda session=session: not self.machine.entry(session["sessionId"]))
            until(lambda: not self.machine.processes("claude")[len(self.ledger.foreign_claudes) :])
            self.ledger.foreign_claudes.append(self.start_claude(place, session["sessionId"]))

    def start_claudes_to_adopt(self):
        running = [claude for claude in self.ledger.outside_claudes if claude[0].runs()]
        taken = {row["path"] for row in self.machine.ls().values()} | {str(claude[1]) for claude in running}
        free = [place for place in self.machine.plain[:-4] if str(place) not in taken]
        while len(running) < 6:
            place = free.pop() if free else self.machine.promoted / self.ledger.name("own")
            place.mkdir(exist_ok=True)
            conversation = self.machine.write_transcript(place, "hello", session_id=new_id())
            running.append(self.start_claude(place, conversation, is_own=True))
        self.ledger.outside_claudes = running

    def finish_work(self):
        """Merge and tidy some worktrees, so that gc has something to remove."""
        for worktree in self.machine.worktrees():
            if self.random.random() < 0.4:
                self.delete_files(worktree)
                branch = worktree.name.replace("-", "/", 1)
                self.machine.run("git", "merge", "-q", "--no-edit", branch, cwd=worktree.parents[1])

    def delete_files(self, directory):
        for path in directory.glob("file-*"):
            self.ledger.files.discard(path.name)
            path.unlink()

    def purge_discarded(self):
        """Give up what `discard` has saved and nobody has asked for again."""
        machine, ledger = self.machine, self.ledger
        saved = {path.name for path in find(machine.state_dir / "discarded", "file-*")}
        for repo in machine.repos:
            saved |= machine.files_in(repo, "--glob=refs/ccs/discarded", "--not", "--branches")
        ledger.files -= saved
        ledger.commits = {name: repo for name, repo in ledger.commits.items() if name not in saved}
        items = [item for item in machine.ccs("gc", "--json").json["items"] if item["kind"] == "discarded"]
        if items:
            machine.ccs("gc", "--yes", *(item["id"].removeprefix("discarded:") for item in items))

    def clear_out(self, transcripts):
        """Delete what passing sessions leave, so that a long run stays the same size."""
        machine = self.machine
        for slug, row in machine.ls().items():
            if row["path"].startswith(str(machine.promoted)) or "/topic-fork-" in row["path"]:
                machine.ccs("kill", "--force", slug)
                self.ledger.round.killed.add(slug)
        for worktree in machine.worktrees():
            if worktree.name.startswith("topic-fork-"):
                machine.ccs("discard", "--yes", worktree)
        self.purge_discarded()
        for repo in machine.repos:
            # The history still has each file, which is where the checks look.
            script = "git rm -q --ignore-unmatch 'commit-*' && git commit -q -m Tidy; git repack -adkq"
            if not machine.git(repo, "status", "--porcelain", "--untracked-files=no"):
                machine.run("sh", "-c", script, cwd=repo)
        used = {row["path"] for row in machine.ccs("agents", "--json").ok().json}
        for directory in [*machine.promoted.iterdir(), *machine.scratch_directories()]:
            if str(directory) not in used and self.random.random() < 0.7:
                self.delete_files(directory)
                shutil.rmtree(directory)
        places = [*machine.targets.values(), *machine.real, *machine.foreign, machine.home / ".cc-hub"]
        places += [*machine.promoted.iterdir(), *machine.scratch_directories(), *machine.worktrees()]
        kept = {encode_path(place) for place in places}
        live = {row["sessionId"] for row in machine.ccs("agents", "--json").ok().json}
        for folder in machine.in_accounts("projects/*"):
            files = sorted(folder.glob("*.jsonl"), key=lambda path: path.stat().st_mtime)
            for path in files[:-3] if folder.name in kept else files:
                if path.stem not in live:
                    transcripts.forget([path.stem])
                    path.unlink()
            if folder.name not in kept and not any(folder.glob("*.jsonl")):
                shutil.rmtree(folder)

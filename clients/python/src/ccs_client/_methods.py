"""Generated from docs/openrpc.json by `python3 clients/generate`. Do not edit."""

# fmt: off
from __future__ import annotations

import builtins
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, cast

from . import types

MAX_LINE_BYTES = 1048576

Call = Callable[[str, dict[str, Any]], Any]


class ScriptsMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def list(
        self,
        *,
        target: str | None = None,
        slug: str | None = None,
    ) -> types.Scripts:
        """Shows a repository's `.ccs/setup` and `.ccs/teardown`, and whether each may run.

        target: A path, a ghq repository or `repo@branch`.

        slug: A session in the repository, in place of a target.
        """
        return cast("types.Scripts", self._call("scripts.list", {"target": target, "slug": slug}))

    def approve(
        self,
        *,
        repo: str,
        digests: builtins.list[str],
    ) -> types.Scripts:
        """Lets scripts run that the user has read. An agent is refused.

        repo: The repository.

        digests: The `digest` of each. If one has changed since, none is approved.
        """
        return cast("types.Scripts", self._call("scripts.approve", {"repo": repo, "digests": digests}))


class ReapMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def plan(
        self,
        *,
        idle_ms: int | None = None,
    ) -> types.ReapPlan:
        """Tells which sessions have been idle long enough to be put to sleep.

        idle_ms: The limit, in place of `CCS_ENGINE_IDLE_KILL_MS`. With 0, nothing is reaped.
        """
        return cast("types.ReapPlan", self._call("reap.plan", {"idleMs": idle_ms}))

    def apply(
        self,
        *,
        items: builtins.list[types.ReapItem],
    ) -> types.ReapReport:
        """Puts the planned sessions to sleep, looking at each again first.

        items: Any of a plan's items. Those that it keeps are passed over.
        """
        return cast("types.ReapReport", self._call("reap.apply", {"items": items}))


class RestoreMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def plan(
        self,
        *,
        names: builtins.list[str] | None = None,
        all: bool | None = None,
        last: bool | None = None,
        since_ms: int | None = None,
        session_id: str | None = None,
    ) -> types.RestorePlan:
        """Tells which conversations can be brought back. It changes nothing.

        names: Slugs or targets, taken whatever their age and even if they were dismissed. Without any,
        ccs searches.

        all: Also take what is older than `CCS_RESTORE_MAX_AGE`, or was closed in the app.

        last: Take only what was running or asleep when the machine or the tmux server went down.

        since_ms: Take only what changed within this many milliseconds.

        session_id: The conversation to take for the one name.
        """
        return cast("types.RestorePlan", self._call("restore.plan", {"names": names, "all": all, "last": last, "sinceMs": since_ms, "sessionId": session_id}))

    def apply(
        self,
        *,
        items: builtins.list[types.RestoreItem],
        dismiss: builtins.list[types.RestoreItem] | None = None,
    ) -> types.RestoreReport:
        """Brings the planned conversations back, all at once, looking at each again first.

        items: Any of a plan's `ready` items.

        dismiss: Items that the user has finished with. Later plans leave them out, unless they are
        named.
        """
        return cast("types.RestoreReport", self._call("restore.apply", {"items": items, "dismiss": dismiss}))

    def list(
        self,
        *,
        names: builtins.list[str] | None = None,
        all: bool | None = None,
        last: bool | None = None,
        since_ms: int | None = None,
        session_id: str | None = None,
    ) -> types.RestoreList:
        """Lists every conversation of the directories that `restore.plan` would consider.

        names: Slugs or targets, taken whatever their age and even if they were dismissed. Without any,
        ccs searches.

        all: Also take what is older than `CCS_RESTORE_MAX_AGE`, or was closed in the app.

        last: Take only what was running or asleep when the machine or the tmux server went down.

        since_ms: Take only what changed within this many milliseconds.

        session_id: The conversation to take for the one name.
        """
        return cast("types.RestoreList", self._call("restore.list", {"names": names, "all": all, "last": last, "sinceMs": since_ms, "sessionId": session_id}))


class MergeMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def plan(
        self,
        *,
        name: str,
        into: str | None = None,
        squash: bool | None = None,
    ) -> types.MergePlan:
        """Tells what merging a worktree's branch into its base would do, or fails with what stands in the
        way.

        name: A slug, a path or `repo@branch`. It need not have a session.

        into: The local branch to merge into. The default is the one that ccs started the branch from.

        squash: Make one commit of it all.
        """
        return cast("types.MergePlan", self._call("merge.plan", {"name": name, "into": into, "squash": squash}))

    def apply(
        self,
        *,
        name: str,
        head: str,
        into: str | None = None,
        squash: bool | None = None,
        message: str | None = None,
    ) -> types.Merged:
        """Merges, ends the session and removes the worktree, judging all afresh. It never fetches or
        pushes.

        name: As in `merge.plan`.

        head: The plan's `worktree.head`. If the branch has moved since, it fails with `branch-moved`.
        The word `HEAD` takes the branch wherever it is.

        into: As in `merge.plan`.

        message: The message of the commit that the merge makes.
        """
        return cast("types.Merged", self._call("merge.apply", {"name": name, "head": head, "into": into, "squash": squash, "message": message}))


class DiscardMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def plan(
        self,
        *,
        name: str,
    ) -> types.DiscardPlan:
        """Tells what discarding a worktree would do, or fails with what cannot be saved.

        name: A slug, a path or `repo@branch`. It need not have a session.
        """
        return cast("types.DiscardPlan", self._call("discard.plan", {"name": name}))

    def apply(
        self,
        *,
        name: str,
        head: str | None = None,
    ) -> types.DiscardReport:
        """Ends the session, saves the work and removes the worktree, judging all afresh.

        name: As in `discard.plan`.

        head: The plan's `worktree.head`. If it is given and the branch has moved since, it fails with
        `branch-moved`.
        """
        return cast("types.DiscardReport", self._call("discard.apply", {"name": name, "head": head}))

    def undo(
        self,
        *,
        name: str,
    ) -> types.DiscardUndone:
        """Brings a discarded worktree back as it was, with its branch. It starts no session.

        name: The name that `discard.apply` gave, which `gc.plan` also lists.
        """
        return cast("types.DiscardUndone", self._call("discard.undo", {"name": name}))


class GcMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def plan(
        self,
        *,
        names: builtins.list[str] | None = None,
    ) -> types.GcPlan:
        """Tells which stopped sessions, scratch directories and worktrees are finished, and why the rest
        are kept.

        names: Only these: each a slug, a path or `repo@branch`, or the name that `discard` saved
        something under.
        """
        return cast("types.GcPlan", self._call("gc.plan", {"names": names}))

    def apply(
        self,
        *,
        items: builtins.list[types.GcItem],
    ) -> types.GcReport:
        """Removes the planned items, judging each afresh first. Nothing that an item claims is taken on
        trust.

        items: Any of a plan's items. Those that it keeps are passed over.
        """
        return cast("types.GcReport", self._call("gc.apply", {"items": items}))


class HubMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def status(
        self,
    ) -> types.HubStatus:
        """Tells the hub's state, and changes nothing."""
        return cast("types.HubStatus", self._call("hub.status", {}))

    def up(
        self,
        *,
        force: bool | None = None,
    ) -> types.HubUp:
        """Starts the hub if it is not running, and leaves a healthy one alone.

        force: End a pause, and start a hub that was given up on.
        """
        return cast("types.HubUp", self._call("hub.up", {"force": force}))

    def restart(
        self,
        *,
        resume: bool | None = None,
        force: bool | None = None,
    ) -> types.HubUp:
        """Ends the hub and starts it again, even in the middle of a turn.

        resume: Go on with the same conversation.

        force: End it although its input box holds unsent text.
        """
        return cast("types.HubUp", self._call("hub.restart", {"resume": resume, "force": force}))

    def down(
        self,
        *,
        force: bool | None = None,
    ) -> types.HubDown:
        """Ends the hub, and keeps `hub.up` from starting it until it is forced.

        force: End it although its input box holds unsent text.
        """
        return cast("types.HubDown", self._call("hub.down", {"force": force}))

    def attach(
        self,
    ) -> types.Attachment:
        """Returns the tmux command that shows the hub."""
        return cast("types.Attachment", self._call("hub.attach", {}))


class RpcMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def discover(
        self,
    ) -> dict[str, Any]:
        """Returns the OpenRPC document."""
        return cast("dict[str, Any]", self._call("rpc.discover", {}))


class Methods:
    def __init__(self, call: Call, subscribe: Call) -> None:
        self._call = call
        self._subscribe = subscribe
        self.scripts = ScriptsMethods(call)
        self.reap = ReapMethods(call)
        self.restore = RestoreMethods(call)
        self.merge = MergeMethods(call)
        self.discard = DiscardMethods(call)
        self.gc = GcMethods(call)
        self.hub = HubMethods(call)
        self.rpc = RpcMethods(call)

    def new(
        self,
        *,
        target: str | None = None,
        tmp: bool | None = None,
        base: str | None = None,
        prompt: str | None = None,
        session_id: str | None = None,
        labels: dict[str, str] | None = None,
        model: str | None = None,
        permission_mode: str | None = None,
        effort: str | None = None,
        args: builtins.list[str] | None = None,
        env: dict[str, str] | None = None,
        profile: str | None = None,
        keep_awake: bool | None = None,
        leave_setup: bool | None = None,
    ) -> types.Launched:
        """Starts a session, or returns the one that the directory already has.

        target: A path, a ghq repository or `repo@branch`.

        tmp: Use a fresh scratch directory in place of a target.

        base: Where a new branch starts. The default is the main checkout's HEAD.

        prompt: The first message.

        session_id: The conversation's id, a UUID. If it has a transcript in that directory, it is
        resumed.

        model: Passed to claude as `--model`.

        permission_mode: `plan`, `acceptEdits`, `manual`, `auto`, `dontAsk` or `bypassPermissions`.

        effort: `low`, `medium`, `high`, `xhigh` or `max`.

        args: More arguments for claude.

        env: Variables, on top of the caller's own and the profile's.

        profile: The name of a file in the config's `profiles` directory.

        keep_awake: Never put this session to sleep.

        leave_setup: Return as soon as a `.ccs/setup` is running, with `running` false.
        """
        return cast("types.Launched", self._call("new", {"target": target, "tmp": tmp, "base": base, "prompt": prompt, "sessionId": session_id, "labels": labels, "model": model, "permissionMode": permission_mode, "effort": effort, "args": args, "env": env, "profile": profile, "keepAwake": keep_awake, "leaveSetup": leave_setup}))

    def fork(
        self,
        *,
        slug: str,
        branch: str | None = None,
        tmp: bool | None = None,
        prompt: str | None = None,
        labels: dict[str, str] | None = None,
        leave_setup: bool | None = None,
    ) -> types.Launched:
        """Starts a session with a copy of another's conversation and options. The other is untouched, and
        may be busy.

        slug: The session to copy.

        branch: A new branch, whose worktree gets that session's commit and uncommitted work.

        tmp: Use a fresh scratch directory in place of a branch.

        prompt: The first message.

        labels: Laid over the labels of the session that is copied.

        leave_setup: Return as soon as a `.ccs/setup` is running, with `running` false.
        """
        return cast("types.Launched", self._call("fork", {"slug": slug, "branch": branch, "tmp": tmp, "prompt": prompt, "labels": labels, "leaveSetup": leave_setup}))

    def ls(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
        git: bool | None = None,
    ) -> types.Listing:
        """Lists the sessions that ccs manages, by slug.

        long: Add memory, the last request, the title and what the session asks.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.

        git: Add how each session's checkout stands against its base.
        """
        return cast("types.Listing", self._call("ls", {"long": long, "mcp": mcp, "labels": labels, "git": git}))

    def agents(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
    ) -> types.AgentListing:
        """Lists the sessions that ccs manages, and then every other running Claude Code, by path.

        long: Add memory, the last request, the title and what the session asks.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.
        """
        return cast("types.AgentListing", self._call("agents", {"long": long, "mcp": mcp, "labels": labels}))

    def resolve(
        self,
        *,
        target: str | None = None,
        tmp: bool | None = None,
        trust: bool | None = None,
    ) -> types.Resolved:
        """Tells which slug and directory a target stands for, and creates nothing.

        target: A path, a ghq repository or `repo@branch`.

        tmp: Draw a scratch directory in place of a target.

        trust: Also tell whether Claude Code would ask for trust there.
        """
        return cast("types.Resolved", self._call("resolve", {"target": target, "tmp": tmp, "trust": trust}))

    def trust(
        self,
        *,
        target: str,
        leave_scripts: bool | None = None,
    ) -> types.Trusted:
        """Records the user's consent for Claude Code to work in a directory, and for a repository's
        scripts to run.

        target: A path, a ghq repository or `repo@branch`.

        leave_scripts: Trust the directory alone, and approve no script.
        """
        return cast("types.Trusted", self._call("trust", {"target": target, "leaveScripts": leave_scripts}))

    def attach(
        self,
        *,
        slug: str,
    ) -> types.Attachment:
        """Wakes the session if it is asleep, and returns the tmux command that shows it.

        slug: The session: its slug, its directory or `repo@branch`.
        """
        return cast("types.Attachment", self._call("attach", {"slug": slug}))

    def kill(
        self,
        *,
        slug: str | None = None,
        self_: bool | None = None,
        force: bool | None = None,
    ) -> types.Killed:
        """Ends a session and dismisses its conversation. No file is deleted.

        self_: End the session that the caller runs in, just after the reply.

        force: End it even if it is working, holds unsent text, has a program in a pane, or is the
        caller's own.
        """
        return cast("types.Killed", self._call("kill", {"slug": slug, "self": self_, "force": force}))

    def send(
        self,
        *,
        slug: str,
        text: str,
        command: bool | None = None,
        wait: bool | None = None,
        id: str | None = None,
        timeout_ms: int | None = None,
    ) -> types.Sent:
        """Puts one message into a session as the user's own words, waking the session if need be and
        waiting for a running turn to end. Messages to one session arrive in the order in which the
        server got them.

        text: At most 128,000 bytes.

        command: Let Claude Code run a `/command`, `!command` or `exit`.

        wait: Also wait for the reply to this message.

        id: A key of up to 200 bytes. For a week, a repeat with the same key is not typed again, and
        gives the first one's result. The same key with another text is refused.

        timeout_ms: The limit on all waiting together; 10 minutes by default.
        """
        return cast("types.Sent", self._call("send", {"slug": slug, "text": text, "command": command, "wait": wait, "id": id, "timeoutMs": timeout_ms}))

    def interrupt(
        self,
        *,
        slug: str,
    ) -> types.Interrupted:
        """Ends a session's turn as Escape does, or closes a menu that a command opened. Between turns it
        does nothing, and it wakes nothing.
        """
        return cast("types.Interrupted", self._call("interrupt", {"slug": slug}))

    def wait(
        self,
        *,
        slugs: builtins.list[str] | None = None,
        labels: dict[str, str] | None = None,
        any: bool | None = None,
        timeout_ms: int | None = None,
    ) -> types.Waited:
        """Waits until sessions have finished their turns, need a person or have stopped.

        slugs: Each by its slug, its directory or `repo@branch`.

        labels: Also wait for the sessions that have all of these labels when the call begins.

        any: Return as soon as one has. A session that is not there then counts as stopped.

        timeout_ms: No limit by default.
        """
        return cast("types.Waited", self._call("wait", {"slugs": slugs, "labels": labels, "any": any, "timeoutMs": timeout_ms}))

    def read(
        self,
        *,
        slug: str,
        turns: int | None = None,
        screen: bool | None = None,
        peek: bool | None = None,
    ) -> types.Reading:
        """Gives the last turns of a session's conversation, or its screen. It wakes nothing.

        slug: The session: its slug, its directory or `repo@branch`. It may have ended.

        turns: How many; 1 by default.

        screen: Give what claude's pane shows instead.

        peek: Leave the session `unseen`, as a preview should.
        """
        return cast("types.Reading", self._call("read", {"slug": slug, "turns": turns, "screen": screen, "peek": peek}))

    def answer(
        self,
        *,
        slug: str,
        id: str,
        allow: bool | None = None,
        always: bool | None = None,
        deny: bool | None = None,
        message: str | None = None,
        choose: builtins.list[str] | None = None,
    ) -> types.Answered:
        """Decides one request of a session, as its user would in the dialog. Give one of `allow`, `deny`
        and `choose`.

        slug: The session: its slug, its directory or `repo@branch`.

        id: The `id` in the session's `asks`.

        allow: Allow a tool call, or approve a plan.

        always: With `allow`: also grant what `asks.always` says.

        deny: Refuse a request of any kind. The turn goes on.

        message: With `deny`: what the model is told.

        choose: One answer for each question, in order: an option's label, several joined by `, `, or
        any other text.
        """
        return cast("types.Answered", self._call("answer", {"slug": slug, "id": id, "allow": allow, "always": always, "deny": deny, "message": message, "choose": choose}))

    def label(
        self,
        *,
        slug: str,
        labels: dict[str, str] | None = None,
        remove: builtins.list[str] | None = None,
    ) -> types.Labelled:
        """Sets and removes labels of a session in any state, and leaves its others. It wakes nothing.

        slug: The session: its slug, its directory or `repo@branch`.

        labels: The labels to set.

        remove: The keys to remove.
        """
        return cast("types.Labelled", self._call("label", {"slug": slug, "labels": labels, "remove": remove}))

    def history(
        self,
        *,
        words: builtins.list[str] | None = None,
        within: str | None = None,
        since_ms: int | None = None,
        limit: int | None = None,
    ) -> types.History:
        """Finds past and present conversations by what was said in them, whoever started them.

        words: Words or phrases that must all occur, in any letter case, in what the user or the model
        said or in the title. Without any, the latest conversations are listed.

        within: Keep only those in or below this directory: a slug, a path, a ghq repository or
        `repo@branch`.

        since_ms: Keep only those that changed within this many milliseconds.

        limit: The most to return; 20 by default, and 0 for all.
        """
        return cast("types.History", self._call("history", {"words": words, "within": within, "sinceMs": since_ms, "limit": limit}))

    def usage(
        self,
        *,
        names: builtins.list[str] | None = None,
        labels: dict[str, str] | None = None,
        since_ms: int | None = None,
        all: bool | None = None,
        by: str | None = None,
    ) -> types.Usage:
        """Adds up the tokens that sessions have used, with their subagents, counting each message once.

        names: Sessions, running or ended: slugs, targets or conversation ids. Without any, all that ccs
        started.

        labels: Keep only the sessions that have all of these labels.

        since_ms: Count only the messages of the last so many milliseconds.

        all: Also take the conversations that ccs did not start.

        by: What a row stands for: `session` (the default), `repo`, `day`, `model` or `label=KEY`.
        """
        return cast("types.Usage", self._call("usage", {"names": names, "labels": labels, "sinceMs": since_ms, "all": all, "by": by}))

    def adopt(
        self,
        *,
        target: str,
        pid: int | None = None,
        force: bool | None = None,
    ) -> types.Launched:
        """Ends a claude that runs outside ccs, and resumes its conversation in a session.

        target: Where it runs: a path, a ghq repository or `repo@branch`.

        pid: Which one, if several run there.

        force: Take it even while it is working, which cuts its turn short.
        """
        return cast("types.Launched", self._call("adopt", {"target": target, "pid": pid, "force": force}))

    def diff(
        self,
        *,
        name: str,
        stat: bool | None = None,
        colour: bool | None = None,
        columns: int | None = None,
    ) -> types.Diff:
        """Shows all that a checkout has done since its branch left its base: commits, edits and new files.

        name: A slug, a path or `repo@branch`. It need not have a session.

        stat: Give git's summary in place of the patch.

        colour: Colour the text as git would at a terminal.

        columns: The width of the summary; 80 by default.
        """
        return cast("types.Diff", self._call("diff", {"name": name, "stat": stat, "colour": colour, "columns": columns}))

    def promote(
        self,
        *,
        slug: str,
        directory: str | None = None,
        name: str | None = None,
    ) -> types.Launched:
        """Makes a scratch session permanent: moves its directory, and resumes its conversation there.

        slug: The scratch session, such as `tmp-1a2b3c4d`.

        directory: Where its directory goes: a path that does not exist yet, on the same file system.

        name: In place of a directory: it goes to `local/<user>/<name>` under ghq's root, as a git
        repository.
        """
        return cast("types.Launched", self._call("promote", {"slug": slug, "directory": directory, "name": name}))

    def config(
        self,
    ) -> types.Config:
        """Lists every setting with its value and where that came from."""
        return cast("types.Config", self._call("config", {}))

    def doctor(
        self,
    ) -> types.Diagnosis:
        """Checks what ccs depends on, and changes nothing."""
        return cast("types.Diagnosis", self._call("doctor", {}))

    def hook(
        self,
        *,
        event: types.HookEvent,
        session_id: str,
    ) -> types.Done:
        """Notes that the caller's session changed its conversation or exited. Claude Code's hooks call it."""
        return cast("types.Done", self._call("hook", {"event": event, "sessionId": session_id}))

    def follow(
        self,
        *,
        slug: str,
        cursor: str | None = None,
        turns: int | None = None,
    ) -> Generator[types.FollowEvent, None, None]:
        """Yields each step of a session as it is written, up to `gone`. To go on later, give the last
        `cursor`.

        slug: The session: its slug, its directory or `repo@branch`. It may have ended.

        cursor: Go on after the event that had this cursor.

        turns: Without a cursor: how many turns back to begin. It is 1 by default, and 0 gives only what
        is new.
        """
        return cast("Generator[types.FollowEvent, None, None]", self._subscribe("follow", {"slug": slug, "cursor": cursor, "turns": turns}))

    def watch(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
    ) -> Generator[types.WatchEvent, None, None]:
        """Yields a snapshot of the sessions, and then each change. Watching again starts with a fresh
        snapshot.

        long: Add memory, the last request, the title and what the session asks.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.
        """
        return cast("Generator[types.WatchEvent, None, None]", self._subscribe("watch", {"long": long, "mcp": mcp, "labels": labels}))


class AsyncScriptsMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def list(
        self,
        *,
        target: str | None = None,
        slug: str | None = None,
    ) -> types.Scripts:
        """Shows a repository's `.ccs/setup` and `.ccs/teardown`, and whether each may run.

        target: A path, a ghq repository or `repo@branch`.

        slug: A session in the repository, in place of a target.
        """
        return cast("types.Scripts", await self._call("scripts.list", {"target": target, "slug": slug}))

    async def approve(
        self,
        *,
        repo: str,
        digests: builtins.list[str],
    ) -> types.Scripts:
        """Lets scripts run that the user has read. An agent is refused.

        repo: The repository.

        digests: The `digest` of each. If one has changed since, none is approved.
        """
        return cast("types.Scripts", await self._call("scripts.approve", {"repo": repo, "digests": digests}))


class AsyncReapMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def plan(
        self,
        *,
        idle_ms: int | None = None,
    ) -> types.ReapPlan:
        """Tells which sessions have been idle long enough to be put to sleep.

        idle_ms: The limit, in place of `CCS_ENGINE_IDLE_KILL_MS`. With 0, nothing is reaped.
        """
        return cast("types.ReapPlan", await self._call("reap.plan", {"idleMs": idle_ms}))

    async def apply(
        self,
        *,
        items: builtins.list[types.ReapItem],
    ) -> types.ReapReport:
        """Puts the planned sessions to sleep, looking at each again first.

        items: Any of a plan's items. Those that it keeps are passed over.
        """
        return cast("types.ReapReport", await self._call("reap.apply", {"items": items}))


class AsyncRestoreMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def plan(
        self,
        *,
        names: builtins.list[str] | None = None,
        all: bool | None = None,
        last: bool | None = None,
        since_ms: int | None = None,
        session_id: str | None = None,
    ) -> types.RestorePlan:
        """Tells which conversations can be brought back. It changes nothing.

        names: Slugs or targets, taken whatever their age and even if they were dismissed. Without any,
        ccs searches.

        all: Also take what is older than `CCS_RESTORE_MAX_AGE`, or was closed in the app.

        last: Take only what was running or asleep when the machine or the tmux server went down.

        since_ms: Take only what changed within this many milliseconds.

        session_id: The conversation to take for the one name.
        """
        return cast("types.RestorePlan", await self._call("restore.plan", {"names": names, "all": all, "last": last, "sinceMs": since_ms, "sessionId": session_id}))

    async def apply(
        self,
        *,
        items: builtins.list[types.RestoreItem],
        dismiss: builtins.list[types.RestoreItem] | None = None,
    ) -> types.RestoreReport:
        """Brings the planned conversations back, all at once, looking at each again first.

        items: Any of a plan's `ready` items.

        dismiss: Items that the user has finished with. Later plans leave them out, unless they are
        named.
        """
        return cast("types.RestoreReport", await self._call("restore.apply", {"items": items, "dismiss": dismiss}))

    async def list(
        self,
        *,
        names: builtins.list[str] | None = None,
        all: bool | None = None,
        last: bool | None = None,
        since_ms: int | None = None,
        session_id: str | None = None,
    ) -> types.RestoreList:
        """Lists every conversation of the directories that `restore.plan` would consider.

        names: Slugs or targets, taken whatever their age and even if they were dismissed. Without any,
        ccs searches.

        all: Also take what is older than `CCS_RESTORE_MAX_AGE`, or was closed in the app.

        last: Take only what was running or asleep when the machine or the tmux server went down.

        since_ms: Take only what changed within this many milliseconds.

        session_id: The conversation to take for the one name.
        """
        return cast("types.RestoreList", await self._call("restore.list", {"names": names, "all": all, "last": last, "sinceMs": since_ms, "sessionId": session_id}))


class AsyncMergeMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def plan(
        self,
        *,
        name: str,
        into: str | None = None,
        squash: bool | None = None,
    ) -> types.MergePlan:
        """Tells what merging a worktree's branch into its base would do, or fails with what stands in the
        way.

        name: A slug, a path or `repo@branch`. It need not have a session.

        into: The local branch to merge into. The default is the one that ccs started the branch from.

        squash: Make one commit of it all.
        """
        return cast("types.MergePlan", await self._call("merge.plan", {"name": name, "into": into, "squash": squash}))

    async def apply(
        self,
        *,
        name: str,
        head: str,
        into: str | None = None,
        squash: bool | None = None,
        message: str | None = None,
    ) -> types.Merged:
        """Merges, ends the session and removes the worktree, judging all afresh. It never fetches or
        pushes.

        name: As in `merge.plan`.

        head: The plan's `worktree.head`. If the branch has moved since, it fails with `branch-moved`.
        The word `HEAD` takes the branch wherever it is.

        into: As in `merge.plan`.

        message: The message of the commit that the merge makes.
        """
        return cast("types.Merged", await self._call("merge.apply", {"name": name, "head": head, "into": into, "squash": squash, "message": message}))


class AsyncDiscardMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def plan(
        self,
        *,
        name: str,
    ) -> types.DiscardPlan:
        """Tells what discarding a worktree would do, or fails with what cannot be saved.

        name: A slug, a path or `repo@branch`. It need not have a session.
        """
        return cast("types.DiscardPlan", await self._call("discard.plan", {"name": name}))

    async def apply(
        self,
        *,
        name: str,
        head: str | None = None,
    ) -> types.DiscardReport:
        """Ends the session, saves the work and removes the worktree, judging all afresh.

        name: As in `discard.plan`.

        head: The plan's `worktree.head`. If it is given and the branch has moved since, it fails with
        `branch-moved`.
        """
        return cast("types.DiscardReport", await self._call("discard.apply", {"name": name, "head": head}))

    async def undo(
        self,
        *,
        name: str,
    ) -> types.DiscardUndone:
        """Brings a discarded worktree back as it was, with its branch. It starts no session.

        name: The name that `discard.apply` gave, which `gc.plan` also lists.
        """
        return cast("types.DiscardUndone", await self._call("discard.undo", {"name": name}))


class AsyncGcMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def plan(
        self,
        *,
        names: builtins.list[str] | None = None,
    ) -> types.GcPlan:
        """Tells which stopped sessions, scratch directories and worktrees are finished, and why the rest
        are kept.

        names: Only these: each a slug, a path or `repo@branch`, or the name that `discard` saved
        something under.
        """
        return cast("types.GcPlan", await self._call("gc.plan", {"names": names}))

    async def apply(
        self,
        *,
        items: builtins.list[types.GcItem],
    ) -> types.GcReport:
        """Removes the planned items, judging each afresh first. Nothing that an item claims is taken on
        trust.

        items: Any of a plan's items. Those that it keeps are passed over.
        """
        return cast("types.GcReport", await self._call("gc.apply", {"items": items}))


class AsyncHubMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def status(
        self,
    ) -> types.HubStatus:
        """Tells the hub's state, and changes nothing."""
        return cast("types.HubStatus", await self._call("hub.status", {}))

    async def up(
        self,
        *,
        force: bool | None = None,
    ) -> types.HubUp:
        """Starts the hub if it is not running, and leaves a healthy one alone.

        force: End a pause, and start a hub that was given up on.
        """
        return cast("types.HubUp", await self._call("hub.up", {"force": force}))

    async def restart(
        self,
        *,
        resume: bool | None = None,
        force: bool | None = None,
    ) -> types.HubUp:
        """Ends the hub and starts it again, even in the middle of a turn.

        resume: Go on with the same conversation.

        force: End it although its input box holds unsent text.
        """
        return cast("types.HubUp", await self._call("hub.restart", {"resume": resume, "force": force}))

    async def down(
        self,
        *,
        force: bool | None = None,
    ) -> types.HubDown:
        """Ends the hub, and keeps `hub.up` from starting it until it is forced.

        force: End it although its input box holds unsent text.
        """
        return cast("types.HubDown", await self._call("hub.down", {"force": force}))

    async def attach(
        self,
    ) -> types.Attachment:
        """Returns the tmux command that shows the hub."""
        return cast("types.Attachment", await self._call("hub.attach", {}))


class AsyncRpcMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def discover(
        self,
    ) -> dict[str, Any]:
        """Returns the OpenRPC document."""
        return cast("dict[str, Any]", await self._call("rpc.discover", {}))


class AsyncMethods:
    def __init__(self, call: Call, subscribe: Call) -> None:
        self._call = call
        self._subscribe = subscribe
        self.scripts = AsyncScriptsMethods(call)
        self.reap = AsyncReapMethods(call)
        self.restore = AsyncRestoreMethods(call)
        self.merge = AsyncMergeMethods(call)
        self.discard = AsyncDiscardMethods(call)
        self.gc = AsyncGcMethods(call)
        self.hub = AsyncHubMethods(call)
        self.rpc = AsyncRpcMethods(call)

    async def new(
        self,
        *,
        target: str | None = None,
        tmp: bool | None = None,
        base: str | None = None,
        prompt: str | None = None,
        session_id: str | None = None,
        labels: dict[str, str] | None = None,
        model: str | None = None,
        permission_mode: str | None = None,
        effort: str | None = None,
        args: builtins.list[str] | None = None,
        env: dict[str, str] | None = None,
        profile: str | None = None,
        keep_awake: bool | None = None,
        leave_setup: bool | None = None,
    ) -> types.Launched:
        """Starts a session, or returns the one that the directory already has.

        target: A path, a ghq repository or `repo@branch`.

        tmp: Use a fresh scratch directory in place of a target.

        base: Where a new branch starts. The default is the main checkout's HEAD.

        prompt: The first message.

        session_id: The conversation's id, a UUID. If it has a transcript in that directory, it is
        resumed.

        model: Passed to claude as `--model`.

        permission_mode: `plan`, `acceptEdits`, `manual`, `auto`, `dontAsk` or `bypassPermissions`.

        effort: `low`, `medium`, `high`, `xhigh` or `max`.

        args: More arguments for claude.

        env: Variables, on top of the caller's own and the profile's.

        profile: The name of a file in the config's `profiles` directory.

        keep_awake: Never put this session to sleep.

        leave_setup: Return as soon as a `.ccs/setup` is running, with `running` false.
        """
        return cast("types.Launched", await self._call("new", {"target": target, "tmp": tmp, "base": base, "prompt": prompt, "sessionId": session_id, "labels": labels, "model": model, "permissionMode": permission_mode, "effort": effort, "args": args, "env": env, "profile": profile, "keepAwake": keep_awake, "leaveSetup": leave_setup}))

    async def fork(
        self,
        *,
        slug: str,
        branch: str | None = None,
        tmp: bool | None = None,
        prompt: str | None = None,
        labels: dict[str, str] | None = None,
        leave_setup: bool | None = None,
    ) -> types.Launched:
        """Starts a session with a copy of another's conversation and options. The other is untouched, and
        may be busy.

        slug: The session to copy.

        branch: A new branch, whose worktree gets that session's commit and uncommitted work.

        tmp: Use a fresh scratch directory in place of a branch.

        prompt: The first message.

        labels: Laid over the labels of the session that is copied.

        leave_setup: Return as soon as a `.ccs/setup` is running, with `running` false.
        """
        return cast("types.Launched", await self._call("fork", {"slug": slug, "branch": branch, "tmp": tmp, "prompt": prompt, "labels": labels, "leaveSetup": leave_setup}))

    async def ls(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
        git: bool | None = None,
    ) -> types.Listing:
        """Lists the sessions that ccs manages, by slug.

        long: Add memory, the last request, the title and what the session asks.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.

        git: Add how each session's checkout stands against its base.
        """
        return cast("types.Listing", await self._call("ls", {"long": long, "mcp": mcp, "labels": labels, "git": git}))

    async def agents(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
    ) -> types.AgentListing:
        """Lists the sessions that ccs manages, and then every other running Claude Code, by path.

        long: Add memory, the last request, the title and what the session asks.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.
        """
        return cast("types.AgentListing", await self._call("agents", {"long": long, "mcp": mcp, "labels": labels}))

    async def resolve(
        self,
        *,
        target: str | None = None,
        tmp: bool | None = None,
        trust: bool | None = None,
    ) -> types.Resolved:
        """Tells which slug and directory a target stands for, and creates nothing.

        target: A path, a ghq repository or `repo@branch`.

        tmp: Draw a scratch directory in place of a target.

        trust: Also tell whether Claude Code would ask for trust there.
        """
        return cast("types.Resolved", await self._call("resolve", {"target": target, "tmp": tmp, "trust": trust}))

    async def trust(
        self,
        *,
        target: str,
        leave_scripts: bool | None = None,
    ) -> types.Trusted:
        """Records the user's consent for Claude Code to work in a directory, and for a repository's
        scripts to run.

        target: A path, a ghq repository or `repo@branch`.

        leave_scripts: Trust the directory alone, and approve no script.
        """
        return cast("types.Trusted", await self._call("trust", {"target": target, "leaveScripts": leave_scripts}))

    async def attach(
        self,
        *,
        slug: str,
    ) -> types.Attachment:
        """Wakes the session if it is asleep, and returns the tmux command that shows it.

        slug: The session: its slug, its directory or `repo@branch`.
        """
        return cast("types.Attachment", await self._call("attach", {"slug": slug}))

    async def kill(
        self,
        *,
        slug: str | None = None,
        self_: bool | None = None,
        force: bool | None = None,
    ) -> types.Killed:
        """Ends a session and dismisses its conversation. No file is deleted.

        self_: End the session that the caller runs in, just after the reply.

        force: End it even if it is working, holds unsent text, has a program in a pane, or is the
        caller's own.
        """
        return cast("types.Killed", await self._call("kill", {"slug": slug, "self": self_, "force": force}))

    async def send(
        self,
        *,
        slug: str,
        text: str,
        command: bool | None = None,
        wait: bool | None = None,
        id: str | None = None,
        timeout_ms: int | None = None,
    ) -> types.Sent:
        """Puts one message into a session as the user's own words, waking the session if need be and
        waiting for a running turn to end. Messages to one session arrive in the order in which the
        server got them.

        text: At most 128,000 bytes.

        command: Let Claude Code run a `/command`, `!command` or `exit`.

        wait: Also wait for the reply to this message.

        id: A key of up to 200 bytes. For a week, a repeat with the same key is not typed again, and
        gives the first one's result. The same key with another text is refused.

        timeout_ms: The limit on all waiting together; 10 minutes by default.
        """
        return cast("types.Sent", await self._call("send", {"slug": slug, "text": text, "command": command, "wait": wait, "id": id, "timeoutMs": timeout_ms}))

    async def interrupt(
        self,
        *,
        slug: str,
    ) -> types.Interrupted:
        """Ends a session's turn as Escape does, or closes a menu that a command opened. Between turns it
        does nothing, and it wakes nothing.
        """
        return cast("types.Interrupted", await self._call("interrupt", {"slug": slug}))

    async def wait(
        self,
        *,
        slugs: builtins.list[str] | None = None,
        labels: dict[str, str] | None = None,
        any: bool | None = None,
        timeout_ms: int | None = None,
    ) -> types.Waited:
        """Waits until sessions have finished their turns, need a person or have stopped.

        slugs: Each by its slug, its directory or `repo@branch`.

        labels: Also wait for the sessions that have all of these labels when the call begins.

        any: Return as soon as one has. A session that is not there then counts as stopped.

        timeout_ms: No limit by default.
        """
        return cast("types.Waited", await self._call("wait", {"slugs": slugs, "labels": labels, "any": any, "timeoutMs": timeout_ms}))

    async def read(
        self,
        *,
        slug: str,
        turns: int | None = None,
        screen: bool | None = None,
        peek: bool | None = None,
    ) -> types.Reading:
        """Gives the last turns of a session's conversation, or its screen. It wakes nothing.

        slug: The session: its slug, its directory or `repo@branch`. It may have ended.

        turns: How many; 1 by default.

        screen: Give what claude's pane shows instead.

        peek: Leave the session `unseen`, as a preview should.
        """
        return cast("types.Reading", await self._call("read", {"slug": slug, "turns": turns, "screen": screen, "peek": peek}))

    async def answer(
        self,
        *,
        slug: str,
        id: str,
        allow: bool | None = None,
        always: bool | None = None,
        deny: bool | None = None,
        message: str | None = None,
        choose: builtins.list[str] | None = None,
    ) -> types.Answered:
        """Decides one request of a session, as its user would in the dialog. Give one of `allow`, `deny`
        and `choose`.

        slug: The session: its slug, its directory or `repo@branch`.

        id: The `id` in the session's `asks`.

        allow: Allow a tool call, or approve a plan.

        always: With `allow`: also grant what `asks.always` says.

        deny: Refuse a request of any kind. The turn goes on.

        message: With `deny`: what the model is told.

        choose: One answer for each question, in order: an option's label, several joined by `, `, or
        any other text.
        """
        return cast("types.Answered", await self._call("answer", {"slug": slug, "id": id, "allow": allow, "always": always, "deny": deny, "message": message, "choose": choose}))

    async def label(
        self,
        *,
        slug: str,
        labels: dict[str, str] | None = None,
        remove: builtins.list[str] | None = None,
    ) -> types.Labelled:
        """Sets and removes labels of a session in any state, and leaves its others. It wakes nothing.

        slug: The session: its slug, its directory or `repo@branch`.

        labels: The labels to set.

        remove: The keys to remove.
        """
        return cast("types.Labelled", await self._call("label", {"slug": slug, "labels": labels, "remove": remove}))

    async def history(
        self,
        *,
        words: builtins.list[str] | None = None,
        within: str | None = None,
        since_ms: int | None = None,
        limit: int | None = None,
    ) -> types.History:
        """Finds past and present conversations by what was said in them, whoever started them.

        words: Words or phrases that must all occur, in any letter case, in what the user or the model
        said or in the title. Without any, the latest conversations are listed.

        within: Keep only those in or below this directory: a slug, a path, a ghq repository or
        `repo@branch`.

        since_ms: Keep only those that changed within this many milliseconds.

        limit: The most to return; 20 by default, and 0 for all.
        """
        return cast("types.History", await self._call("history", {"words": words, "within": within, "sinceMs": since_ms, "limit": limit}))

    async def usage(
        self,
        *,
        names: builtins.list[str] | None = None,
        labels: dict[str, str] | None = None,
        since_ms: int | None = None,
        all: bool | None = None,
        by: str | None = None,
    ) -> types.Usage:
        """Adds up the tokens that sessions have used, with their subagents, counting each message once.

        names: Sessions, running or ended: slugs, targets or conversation ids. Without any, all that ccs
        started.

        labels: Keep only the sessions that have all of these labels.

        since_ms: Count only the messages of the last so many milliseconds.

        all: Also take the conversations that ccs did not start.

        by: What a row stands for: `session` (the default), `repo`, `day`, `model` or `label=KEY`.
        """
        return cast("types.Usage", await self._call("usage", {"names": names, "labels": labels, "sinceMs": since_ms, "all": all, "by": by}))

    async def adopt(
        self,
        *,
        target: str,
        pid: int | None = None,
        force: bool | None = None,
    ) -> types.Launched:
        """Ends a claude that runs outside ccs, and resumes its conversation in a session.

        target: Where it runs: a path, a ghq repository or `repo@branch`.

        pid: Which one, if several run there.

        force: Take it even while it is working, which cuts its turn short.
        """
        return cast("types.Launched", await self._call("adopt", {"target": target, "pid": pid, "force": force}))

    async def diff(
        self,
        *,
        name: str,
        stat: bool | None = None,
        colour: bool | None = None,
        columns: int | None = None,
    ) -> types.Diff:
        """Shows all that a checkout has done since its branch left its base: commits, edits and new files.

        name: A slug, a path or `repo@branch`. It need not have a session.

        stat: Give git's summary in place of the patch.

        colour: Colour the text as git would at a terminal.

        columns: The width of the summary; 80 by default.
        """
        return cast("types.Diff", await self._call("diff", {"name": name, "stat": stat, "colour": colour, "columns": columns}))

    async def promote(
        self,
        *,
        slug: str,
        directory: str | None = None,
        name: str | None = None,
    ) -> types.Launched:
        """Makes a scratch session permanent: moves its directory, and resumes its conversation there.

        slug: The scratch session, such as `tmp-1a2b3c4d`.

        directory: Where its directory goes: a path that does not exist yet, on the same file system.

        name: In place of a directory: it goes to `local/<user>/<name>` under ghq's root, as a git
        repository.
        """
        return cast("types.Launched", await self._call("promote", {"slug": slug, "directory": directory, "name": name}))

    async def config(
        self,
    ) -> types.Config:
        """Lists every setting with its value and where that came from."""
        return cast("types.Config", await self._call("config", {}))

    async def doctor(
        self,
    ) -> types.Diagnosis:
        """Checks what ccs depends on, and changes nothing."""
        return cast("types.Diagnosis", await self._call("doctor", {}))

    async def hook(
        self,
        *,
        event: types.HookEvent,
        session_id: str,
    ) -> types.Done:
        """Notes that the caller's session changed its conversation or exited. Claude Code's hooks call it."""
        return cast("types.Done", await self._call("hook", {"event": event, "sessionId": session_id}))

    def follow(
        self,
        *,
        slug: str,
        cursor: str | None = None,
        turns: int | None = None,
    ) -> AsyncGenerator[types.FollowEvent, None]:
        """Yields each step of a session as it is written, up to `gone`. To go on later, give the last
        `cursor`.

        slug: The session: its slug, its directory or `repo@branch`. It may have ended.

        cursor: Go on after the event that had this cursor.

        turns: Without a cursor: how many turns back to begin. It is 1 by default, and 0 gives only what
        is new.
        """
        return cast("AsyncGenerator[types.FollowEvent, None]", self._subscribe("follow", {"slug": slug, "cursor": cursor, "turns": turns}))

    def watch(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
    ) -> AsyncGenerator[types.WatchEvent, None]:
        """Yields a snapshot of the sessions, and then each change. Watching again starts with a fresh
        snapshot.

        long: Add memory, the last request, the title and what the session asks.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.
        """
        return cast("AsyncGenerator[types.WatchEvent, None]", self._subscribe("watch", {"long": long, "mcp": mcp, "labels": labels}))

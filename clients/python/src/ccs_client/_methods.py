"""Generated from docs/openrpc.json by `python3 clients/generate`. Do not edit."""

# fmt: off
from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any, cast

from . import types

MAX_LINE_BYTES = 1048576

Call = Callable[[str, dict[str, Any]], Any]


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
        items: list[types.ReapItem],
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
        names: list[str] | None = None,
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
        items: list[types.RestoreItem],
        dismiss: list[types.RestoreItem] | None = None,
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
        names: list[str] | None = None,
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


class GcMethods:
    def __init__(self, call: Call) -> None:
        self._call = call

    def plan(
        self,
    ) -> types.GcPlan:
        """Tells which stopped sessions, scratch directories and worktrees are finished, and why the rest
        are kept.
        """
        return cast("types.GcPlan", self._call("gc.plan", {}))

    def apply(
        self,
        *,
        items: list[types.GcItem],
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
    ) -> types.HubUp:
        """Ends the hub and starts it again, whatever its state.

        resume: Go on with the same conversation.
        """
        return cast("types.HubUp", self._call("hub.restart", {"resume": resume}))

    def down(
        self,
    ) -> types.HubDown:
        """Ends the hub, and keeps `hub.up` from starting it until it is forced."""
        return cast("types.HubDown", self._call("hub.down", {}))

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
        self.reap = ReapMethods(call)
        self.restore = RestoreMethods(call)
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
        keep_awake: bool | None = None,
    ) -> types.Launched:
        """Starts a session, or returns the one that the directory already has.

        target: A path, a ghq repository or `repo@branch`.

        tmp: Use a fresh scratch directory in place of a target.

        base: Where a new branch starts. The default is the main checkout's HEAD.

        prompt: The first message.

        session_id: The conversation's id, a UUID. If it has a transcript in that directory, it is
        resumed.

        model: Passed to claude as `--model`.

        keep_awake: Never put this session to sleep.
        """
        return cast("types.Launched", self._call("new", {"target": target, "tmp": tmp, "base": base, "prompt": prompt, "sessionId": session_id, "labels": labels, "model": model, "keepAwake": keep_awake}))

    def ls(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
    ) -> types.Listing:
        """Lists the sessions that ccs manages, by slug.

        long: Add memory, the last request and the title.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.
        """
        return cast("types.Listing", self._call("ls", {"long": long, "mcp": mcp, "labels": labels}))

    def agents(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
    ) -> types.Listing:
        """Lists the sessions that ccs manages, and then every other running Claude Code, by path.

        long: Add memory, the last request and the title.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.
        """
        return cast("types.Listing", self._call("agents", {"long": long, "mcp": mcp, "labels": labels}))

    def resolve(
        self,
        *,
        target: str | None = None,
        tmp: bool | None = None,
    ) -> types.Resolved:
        """Tells which slug and directory a target stands for, and creates nothing.

        target: A path, a ghq repository or `repo@branch`.

        tmp: Draw a scratch directory in place of a target.
        """
        return cast("types.Resolved", self._call("resolve", {"target": target, "tmp": tmp}))

    def trust(
        self,
        *,
        target: str,
    ) -> types.Trusted:
        """Records the user's consent for Claude Code to work in a directory.

        target: A path, a ghq repository or `repo@branch`.
        """
        return cast("types.Trusted", self._call("trust", {"target": target}))

    def attach(
        self,
        *,
        slug: str,
    ) -> types.Attachment:
        """Wakes the session if it is asleep, and returns the tmux command that shows it."""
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

        force: End it although it is working, is the caller's own, or has uncommitted changes.
        """
        return cast("types.Killed", self._call("kill", {"slug": slug, "self": self_, "force": force}))

    def send(
        self,
        *,
        slug: str,
        text: str,
        command: bool | None = None,
        wait: bool | None = None,
        timeout_ms: int | None = None,
    ) -> types.Sent:
        """Puts one message into a session as the user's own words, waking the session if need be and
        waiting for a running turn to end.

        text: At most 128,000 bytes.

        command: Let Claude Code run a `/command`, `!command` or `exit`.

        wait: Also wait for the reply to this message.

        timeout_ms: The limit on all waiting together; 10 minutes by default.
        """
        return cast("types.Sent", self._call("send", {"slug": slug, "text": text, "command": command, "wait": wait, "timeoutMs": timeout_ms}))

    def wait(
        self,
        *,
        slugs: list[str],
        any: bool | None = None,
        timeout_ms: int | None = None,
    ) -> types.Waited:
        """Waits until sessions have finished their turns, need a person or have stopped.

        any: Return as soon as one has.

        timeout_ms: No limit by default.
        """
        return cast("types.Waited", self._call("wait", {"slugs": slugs, "any": any, "timeoutMs": timeout_ms}))

    def read(
        self,
        *,
        slug: str,
        turns: int | None = None,
        screen: bool | None = None,
    ) -> types.Reading:
        """Gives the last turns of a session's conversation, or its screen. It wakes nothing.

        turns: How many; 1 by default.

        screen: Give what claude's pane shows instead.
        """
        return cast("types.Reading", self._call("read", {"slug": slug, "turns": turns, "screen": screen}))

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

    def promote(
        self,
        *,
        slug: str,
        directory: str,
    ) -> types.Launched:
        """Makes a scratch session permanent: moves its directory, and resumes its conversation there.

        slug: The scratch session, such as `tmp-1a2b3c4d`.

        directory: Where its directory goes: a path that does not exist yet, on the same file system.
        """
        return cast("types.Launched", self._call("promote", {"slug": slug, "directory": directory}))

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

    def watch(
        self,
        *,
        long: bool | None = None,
        mcp: bool | None = None,
        labels: dict[str, str] | None = None,
    ) -> Generator[types.WatchEvent, None, None]:
        """Yields a snapshot of the sessions, and then each change. It ends when it or the client is
        closed, and raises if the connection is lost. Watching again starts with a fresh snapshot.

        long: Add memory, the last request and the title.

        mcp: Add the MCP servers that failed.

        labels: Keep only the sessions that have all of these labels.
        """
        return cast("Generator[types.WatchEvent, None, None]", self._subscribe("watch", {"long": long, "mcp": mcp, "labels": labels}))

"""Generated from docs/openrpc.json by `python3 clients/generate`. Do not edit."""

# fmt: off
from __future__ import annotations

from typing import Literal, TypedDict

Closed = Literal[
    "archived",
    "deleted",
]
"""How a session was closed in the app."""

Code = Literal[
    "usage",  # The arguments or parameters are wrong.
    "invalid-setting",  # A setting has a value that it cannot take.
    "tmux-missing",  # tmux is not installed.
    "prompt-file",  # The prompt file cannot be read.
    "scratch-full",  # Every scratch slot is taken.
    "stale-pane",  # The tmux session is there, but its claude has exited.
    "session-id-in-use",  # Another process or place has that conversation.
    "tmux",  # tmux failed or did not answer.
    "not-registered",  # claude exited, stopped at a dialog or took too long to start.
    "not-found",  # No session has that slug.
    "hub",  # The session is the hub.
    "own-session",  # The session is the caller's own.
    "working",  # The session is working.
    "dirty",  # The directory has uncommitted changes.
    "occupied",  # Something of the user's runs in the pane.
    "no-transcript",  # The conversation's transcript is gone.
    "still-running",  # A process did not end when it was asked to.
    "waiting",  # The session needs a person.
    "draft",  # The input box holds text, or is not the plain input box.
    "copy-mode",  # The pane is in one of tmux's modes.
    "closed",  # The session was closed in the app.
    "backgrounded",  # The conversation was moved to the background.
    "looks-like-command",  # Claude Code would run the text as a command.
    "not-delivered",  # The message was typed, but did not show up in the transcript.
    "api-error",  # The turn ended in an error from the API.
    "interrupted",  # The turn was interrupted before it had a reply.
    "stopped",  # claude exited.
    "timeout",  # The time limit passed.
    "no-rc",  # The hub has no Remote Control link.
    "needs-login",  # The hub's Claude Code is logged out.
    "paused",  # The hub is paused.
    "needs-attention",  # The hub failed too often, and waits for a person.
    "server",  # The server could not be reached, or went away during the call.
    "internal",  # A fault in ccs.
    "fail",  # Anything else.
]
"""The stable name of a failure."""

GcAction = Literal[
    "remove",
    "keep",
]

GcKind = Literal[
    "session",
    "scratch",
    "worktree",
]

HookEvent = Literal[
    "began",
    "exited",
]

HubState = Literal[
    "healthy",
    "no-rc",  # It runs, but has no Remote Control link.
    "stopped",  # Its claude has exited.
    "starting",  # Its claude runs but is not registered, as at a dialog.
    "absent",  # It has no tmux session.
    "needs-login",  # Claude Code is logged out.
    "paused",  # `hub.down` was called.
    "needs-attention",  # It was started too often, and has been given up on.
]

Level = Literal[
    "ok",
    "problem",
    "note",  # Worth knowing, but nothing is broken.
]

Outcome = Literal[
    "done",
    "failed",
    "kept",  # It changed since the plan, or the plan kept it.
]
"""What became of a plan's item."""

ReapAction = Literal[
    "reap",
    "keep",
]

Source = Literal[
    "env",
    "config",
    "default",
]

TurnOutcome = Literal[
    "done",
    "failed",
    "working",  # It is still running. Only `read` says so.
    "waiting",  # It needs a person.
    "interrupted",  # It was cut short, as by Escape.
    "stopped",  # claude has exited, or the session is gone.
]
"""What became of a turn."""


class _Attachment(TypedDict):
    slug: str
    command: list[str]
    """The program and its arguments, to be run at the caller's terminal."""


class Attachment(_Attachment, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class Collected(TypedDict):
    """An item as it was last judged, and what became of it."""
    id: str
    """`session:<slug>`, `scratch:<path>` or `worktree:<path>`."""
    kind: GcKind
    action: GcAction
    reason: str
    hint: str | None
    """For what is kept, the way forward. For a session that goes, the command that opens its
    conversation again.
    """
    path: str | None
    slug: str | None
    """A session's slug, or the one that a scratch directory was issued for."""
    sessionId: str | None
    """A session's conversation. If it has another by the time of the apply, it is kept."""
    repo: str | None
    """A worktree's main checkout."""
    branch: str | None
    head: str | None
    """A worktree's commit. If it has another by the time of the apply, it is kept."""
    issuedAt: str | None
    """When a scratch directory was made, from its mark."""
    outcome: Outcome


class _Config(TypedDict):
    configFile: str
    configFileExists: bool
    settings: dict[str, Setting]


class Config(_Config, total=False):
    invalid: list[str]
    """What is wrong with the values. Other methods fail until it is mended."""
    warnings: list[str]
    """What the user should be told besides the result."""


class _Diagnosis(TypedDict):
    ok: bool
    """No finding is a problem."""
    findings: list[Finding]


class Diagnosis(_Diagnosis, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class Done(TypedDict, total=False):
    """A result that holds nothing."""
    warnings: list[str]
    """What the user should be told besides the result."""


class _ErrorData(TypedDict):
    code: Code
    exit: int
    """The exit code that the CLI gives for it."""
    hint: str | None
    """The next step."""


class ErrorData(_ErrorData, total=False):
    """The `data` of a JSON-RPC error."""
    screen: str | None
    """The last lines of the pane, where they show the cause."""
    warnings: list[str]


class Finding(TypedDict):
    check: str
    """What was looked at, such as `tmux` or `login`. A check may have several findings."""
    level: Level
    detail: str
    remedy: str | None
    """The shell command that mends it. Every problem has one."""


class GcItem(TypedDict):
    id: str
    """`session:<slug>`, `scratch:<path>` or `worktree:<path>`."""
    kind: GcKind
    action: GcAction
    reason: str
    hint: str | None
    """For what is kept, the way forward. For a session that goes, the command that opens its
    conversation again.
    """
    path: str | None
    slug: str | None
    """A session's slug, or the one that a scratch directory was issued for."""
    sessionId: str | None
    """A session's conversation. If it has another by the time of the apply, it is kept."""
    repo: str | None
    """A worktree's main checkout."""
    branch: str | None
    head: str | None
    """A worktree's commit. If it has another by the time of the apply, it is kept."""
    issuedAt: str | None
    """When a scratch directory was made, from its mark."""


class _GcPlan(TypedDict):
    items: list[GcItem]
    """Sessions, then scratch directories, then worktrees, which is also the order of an apply."""


class GcPlan(_GcPlan, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _GcReport(TypedDict):
    items: list[Collected]


class GcReport(_GcReport, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _Greeting(TypedDict):
    version: str
    """The server's version."""
    pid: int
    """The server's process id."""


class Greeting(_Greeting, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _HubDown(TypedDict):
    slug: str
    previousSessionId: str
    """The conversation that was ended; empty if there was no hub."""


class HubDown(_HubDown, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _HubStatus(TypedDict):
    slug: str
    state: HubState
    sessionId: str
    tmux: str
    path: str
    bridge: str
    """The id of the Remote Control link."""
    remoteControl: str
    """The value of `CCS_REMOTE_CONTROL`."""
    restarts: int
    """How many starts are on record."""
    paused: bool


class HubStatus(_HubStatus, total=False):
    """A string is empty where its value is not known."""
    warnings: list[str]
    """What the user should be told besides the result."""


class _HubUp(TypedDict):
    slug: str
    state: HubState
    sessionId: str
    previousSessionId: str
    path: str
    tmux: str
    bridge: str
    """The id of the Remote Control link."""
    transcript: str
    created: bool
    """Whether this call started it."""


class HubUp(_HubUp, total=False):
    """A running hub, which is `healthy` or `no-rc`. A string is empty where its value is not known."""
    warnings: list[str]
    """What the user should be told besides the result."""


class _Killed(TypedDict):
    slug: str | None
    """Null for a claude that ccs does not manage."""
    tmux: str | None
    sessionId: str | None
    path: str | None
    resume: str | None
    """The shell command that opens the conversation again."""
    worktree: Worktree | None


class Killed(_Killed, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _Launched(TypedDict):
    slug: str
    sessionId: str
    path: str
    tmux: str
    """The tmux session's name."""
    transcript: str
    """Where the transcript is, or will be after the first message."""
    created: bool
    """False if the session was there before the call."""
    running: bool


class Launched(_Launched, total=False):
    """A session that takes input."""
    warnings: list[str]
    """What the user should be told besides the result."""


class _Listing(TypedDict):
    sessions: list[Row]


class Listing(_Listing, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class Progress(TypedDict):
    """The parameters of a `progress` notification."""
    message: str
    """What the server is doing, for a person to read."""


class _Reading(TypedDict):
    slug: str
    sessionId: str | None
    status: str
    """As in `ls`."""


class Reading(_Reading, total=False):
    turns: list[Turn] | None
    """Oldest first. Absent with `screen`."""
    screen: str | None
    warnings: list[str]
    """What the user should be told besides the result."""


class ReapItem(TypedDict):
    slug: str
    sessionId: str | None
    path: str | None
    action: ReapAction
    reason: str
    rssMb: int
    """The memory of claude and its descendants, in MiB."""
    idleMs: int
    """The limit that it was judged by."""
    idleSince: int | None
    """When its clock started, in epoch milliseconds. If that has moved by the time of the apply, it is
    kept.
    """


class _ReapPlan(TypedDict):
    idleMs: int
    """The limit in force; 0 if reaping is off."""
    items: list[ReapItem]


class ReapPlan(_ReapPlan, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _ReapReport(TypedDict):
    items: list[Reaped]


class ReapReport(_ReapReport, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class Reaped(TypedDict):
    slug: str
    sessionId: str | None
    outcome: Outcome
    reason: str
    rssMb: int
    """The memory that was freed, in MiB."""


class _Resolved(TypedDict):
    slug: str
    path: str


class Resolved(_Resolved, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class RestoreAlive(TypedDict):
    """A directory or conversation that a claude has already."""
    slug: str
    path: str
    sessionId: str
    """The conversation that is running."""
    tmux: str


class RestoreConversation(TypedDict):
    sessionId: str
    updatedAt: int
    """When its transcript last changed, in epoch seconds."""
    title: str
    """Empty if it has none."""


class _RestoreFailed(TypedDict):
    slug: str
    tmux: str
    reason: str
    """The cause and the next step."""


class RestoreFailed(_RestoreFailed, total=False):
    screen: str | None
    """The last lines of the pane, where they show the cause."""


class RestoreItem(TypedDict):
    """A conversation that can be brought back."""
    slug: str
    path: str
    sessionId: str
    tmux: str
    """The tmux session's name."""
    updatedAt: int | None
    """When its transcript last changed, in epoch seconds. Null if it was never used."""
    title: str
    """Empty if it has none."""
    request: str
    """The user's last request, cut to 70 columns."""
    asleep: bool
    """It was asleep, and comes back so."""
    closed: bool
    """It had been closed in the app when the plan was made."""
    named: bool
    """It was asked for by name, so it is taken even if it was dismissed."""


class _RestoreList(TypedDict):
    sessions: list[RestorePlace]


class RestoreList(_RestoreList, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class RestorePlace(TypedDict):
    slug: str
    path: str
    conversations: list[RestoreConversation]
    """Newest first."""


class _RestorePlan(TypedDict):
    applied: bool
    """Always false."""
    ready: list[RestoreItem]
    alive: list[RestoreAlive]
    skipped: list[RestoreSkipped]


class RestorePlan(_RestorePlan, total=False):
    lastCount: int | None
    """How many would be ready with `last`. Only a plan without filters gives it, and not when it is 0."""
    warnings: list[str]
    """What the user should be told besides the result."""


class _RestoreReport(TypedDict):
    applied: bool
    """Always true."""
    restored: list[Restored]
    failed: list[RestoreFailed]
    alive: list[RestoreAlive]
    skipped: list[RestoreSkipped]


class RestoreReport(_RestoreReport, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class RestoreSkipped(TypedDict):
    slug: str
    reason: str


class _Restored(TypedDict):
    slug: str
    sessionId: str
    tmux: str


class Restored(_Restored, total=False):
    asleep: bool
    """True if it came back asleep, and otherwise absent."""


class _Row(TypedDict):
    slug: str | None
    """Null for a claude that ccs does not manage."""
    status: str
    """Claude Code's (`idle`, `busy`, `waiting`, `shell`, or a later word), or `running`, `starting`,
    `asleep` or `stopped`.
    """
    sessionId: str
    """The conversation, or `-`."""
    path: str
    """The directory, or `-`."""
    tmux: str | None
    """The tmux session's name."""
    labels: dict[str, str]
    startedAt: int | None
    """When claude started, in epoch milliseconds."""
    transcript: str | None
    """The transcript, which may not exist yet."""
    worktree: Worktree | None
    pid: int | None
    """claude's process id."""
    waitingFor: str | None
    """What a person is needed for."""
    attached: bool
    """Whether a tmux client shows the session."""


class Row(_Row, total=False):
    """One session."""
    rssMb: int | None
    """claude's resident memory, in MiB."""
    updatedAt: int | None
    """When the transcript last changed, in epoch seconds."""
    age: str
    """The time since the last request, such as `5m`, `3h` or `2d`; empty if unknown."""
    request: str
    """The last request, cut to 70 columns."""
    closed: Closed | None
    requestedAt: int | None
    """When that request was made, in epoch seconds."""
    title: str
    """The conversation's title; empty if it has none."""
    failed: list[str] | None
    """With `mcp`: the MCP servers that failed."""


class _Sent(TypedDict):
    slug: str
    sessionId: str
    woke: bool
    """Whether this call resumed the session."""


class Sent(_Sent, total=False):
    """The message is in the conversation."""
    status: str
    """What the turn left the session as: `idle`, `shell`, `waiting`, or `stopped` after `/exit`."""
    reply: str | None
    """The model's last words in the turn; null if a person is needed first."""
    waitingFor: str | None
    """What a person is needed for."""
    warnings: list[str]
    """What the user should be told besides the result."""


class Setting(TypedDict):
    value: str
    source: Source


class Settled(TypedDict):
    """A session as it was when it ceased to work."""
    slug: str
    sessionId: str | None
    status: str
    """As in `ls`."""
    outcome: TurnOutcome
    waitingFor: str | None
    """What a person is needed for."""
    error: str | None
    """What went wrong."""


class _Subscribed(TypedDict):
    subscription: int


class Subscribed(_Subscribed, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _Trusted(TypedDict):
    path: str
    changed: bool
    """False if it was trusted before the call."""


class Trusted(_Trusted, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class Turn(TypedDict):
    """A message and what came of it."""
    prompt: str
    """With any message that joined the turn while it ran."""
    origin: str
    """Where the message came from: `human`, `shell`, `task-notification`, `scheduled`, `peer` or a
    later word.
    """
    requestedAt: int | None
    """When it came, in epoch seconds."""
    reply: str | None
    """The model's last words so far."""
    outcome: TurnOutcome
    error: str | None
    """The API's error, if the turn failed."""


class _Waited(TypedDict):
    sessions: list[Settled]
    """In the order asked for. With `any`, those that still work are left out."""


class Waited(_Waited, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class WatchEventSnapshot(TypedDict):
    """Every session."""
    event: Literal["snapshot"]
    subscription: int
    sessions: list[Row]


class WatchEventAdded(TypedDict):
    """A session that is new to the subscription."""
    event: Literal["added"]
    subscription: int
    session: Row


class WatchEventChanged(TypedDict):
    """A session as it is now."""
    event: Literal["changed"]
    subscription: int
    session: Row


class WatchEventRemoved(TypedDict):
    """A session as it last was."""
    event: Literal["removed"]
    subscription: int
    session: Row


class WatchEventError(TypedDict):
    """Why the sessions cannot be listed. A snapshot follows once they can."""
    event: Literal["error"]
    subscription: int
    message: str


WatchEvent = WatchEventSnapshot | WatchEventAdded | WatchEventChanged | WatchEventRemoved | WatchEventError
"""The parameters of a `watch.event` notification."""


class Worktree(TypedDict):
    """A linked git worktree."""
    repo: str
    """The main checkout."""
    branch: str

"""Generated from docs/openrpc.json by `python3 clients/generate`. Do not edit."""

# fmt: off
from __future__ import annotations

from typing import Any, Literal, TypedDict

AskKind = Literal[
    "permission",
    "question",
    "plan",
    "other",  # A dialog that is only shown, such as trust or login.
] | str

Began = Literal[
    "afresh",  # It started claude with an empty conversation.
    "resumed",  # It started claude with a conversation that had begun.
    "found",  # claude was running already.
]
"""What a call did to have the session running."""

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
    "conflict",  # The branch conflicts with the one that it is to be merged into.
    "no-base",  # The branch has no base to be merged into or compared with.
    "git-refused",  # git would not make the merge, most often for a hook.
    "branch-moved",  # The branch is no longer where it was planned or saved, or its worktree has left it.
    "kept",  # The worktree is in use, is not ccs's own, or holds something that cannot be saved.
    "no-transcript",  # The conversation's transcript is gone.
    "still-running",  # A process did not end when it was asked to.
    "waiting",  # The session needs a person.
    "draft",  # The input box holds text, or is not the plain input box.
    "copy-mode",  # The pane is in one of tmux's modes.
    "closed",  # The session was closed in the app.
    "backgrounded",  # The conversation was moved to the background.
    "looks-like-command",  # Claude Code would run the text as a command.
    "not-delivered",  # The message was typed, but did not show up in the transcript.
    "id-in-use",  # That key was given with another message.
    "no-key",  # The user's key bindings leave no key that submits a message.
    "api-error",  # The turn ended in an error from the API.
    "interrupted",  # The turn was interrupted before it had a reply.
    "stopped",  # claude exited.
    "stale-request",  # The request has passed, or another answer came first.
    "not-answerable",  # ccs can only show what the session asks.
    "needs-approval",  # A session tried to answer another without its user's consent.
    "timeout",  # The time limit passed.
    "no-rc",  # The hub has no Remote Control link.
    "needs-login",  # The hub's Claude Code is logged out.
    "paused",  # The hub is paused.
    "needs-attention",  # The hub failed too often, and waits for a person.
    "in-use",  # The session has a viewer, a Remote Control link or a scheduled job.
    "unknown-profile",  # No profile has that name.
    "bad-profile",  # A profile cannot be read or understood.
    "refused-argument",  # An argument for claude would break the session.
    "not-for-agents",  # An agent asked for what only a person may.
    "options-differ",  # The directory's session has other options than those given.
    "options-lost",  # The file with the session's options is gone or broken.
    "not-adoptable",  # That claude could not be started again as it is.
    "program-missing",  # claude, git or another program is not installed.
    "unknown-target",  # The target is neither a directory nor a repository that ccs knows.
    "ambiguous",  # The name could mean several things.
    "reserved",  # The name or the directory is the hub's.
    "no-directory",  # The directory is not there, or cannot be used.
    "not-a-repository",  # A branch was named for a directory that is no git repository.
    "bad-branch",  # git does not allow that name for a branch.
    "unknown-base",  # The base is no commit of the repository.
    "path-taken",  # Something else is where the directory would go.
    "not-movable",  # The directory is no scratch directory of ccs's, or cannot be moved there.
    "locked",  # Another command is at work on the same thing. Try again later.
    "changed",  # It changed while the call was under way, and nothing was done. Repeat the call.
    "trust-store",  # Claude Code's trust store is broken.
    "command-failed",  # git or another program failed or hung.
    "other-server",  # The directory's session is on another tmux server.
    "server",  # The server could not be reached, or went away during the call.
    "unreachable",  # Another machine did not answer, so nothing was done there.
    "outdated",  # The server is of an earlier release, which lacks that method or parameter.
    "unapproved",  # A repository's script is new or changed, and the user has yet to approve it.
    "setting-up",  # The session's `.ccs/setup` is still running.
    "script-failed",  # `.ccs/setup` or `.ccs/teardown` failed.
    "internal",  # A fault in ccs.
    "fail",  # Anything else.
] | str
"""The stable name of a failure."""

FollowEventKind = Literal[
    "prompt",
    "start",  # The first event of a subscription that was given no cursor. It only gives one.
    "text",  # Words of the model.
    "tool",  # The model called a tool.
    "result",  # What a tool gave back.
    "end",  # The turn is over.
    "gone",  # The session has been ended, and nothing follows.
]

GcAction = Literal[
    "remove",
    "keep",
]

GcCause = Literal[
    "exited",  # The session's claude has exited.
    "closed",  # The session was closed in the app.
    "empty",  # The scratch directory holds nothing.
    "merged",  # The branch is merged.
    "squashed",  # The branch's changes were merged as other commits.
    "discarded",  # It is what `discard` removes, or has saved.
    "gone",  # The directory or the session is not there.
    "half-removed",  # An earlier removal was cut short.
    "half-made",  # The worktree's checkout was cut short.
    "hub",  # It is the hub, or holds its directory.
    "asleep",  # The session is asleep.
    "in-use",  # A session, a person or a process is using it.
    "restorable",  # `restore --last` would bring back a session in it.
    "foreign",  # ccs did not make it.
    "has-files",  # The scratch directory holds files.
    "moved",  # The worktree was moved by hand.
    "locked",  # The worktree is locked.
    "under-way",  # A rebase, a merge or the like is under way.
    "detached",  # The worktree is on no branch.
    "unmerged",  # The branch is not merged.
    "uncommitted",  # It has edits or new files.
    "ignored",  # It has an ignored file that exists nowhere else.
    "nested-repository",  # It holds another repository.
    "mounted",  # Something is mounted in it.
    "submodule",  # It has its own clone of a submodule.
    "only-commit",  # It is all that leads to a commit.
    "changed",  # It has changed since the plan.
    "failed",  # It could not be judged or removed.
]
"""The stable name of why something goes or stays."""

GcKind = Literal[
    "session",
    "scratch",
    "worktree",
    "discarded",  # What `discard` has saved. An item of this kind whose action is `remove` deletes it.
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

Interruption = Literal[
    "turn",
    "menu",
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

SetupState = Literal[
    "running",
    "failed",
    "asking",  # It has left the cursor after what looks like a question.
]

Source = Literal[
    "env",
    "config",
    "default",
]

Status = Literal[
    "idle",
    "busy",
    "waiting",
    "shell",
    "running",
    "starting",
    "asleep",
    "stopped",
    "ended",
] | str
"""What a session is doing. A later Claude Code may add words, which count as working."""

TurnOutcome = Literal[
    "done",
    "failed",
    "working",  # It is still running. `wait` says so only when it times out.
    "waiting",  # It needs a person.
    "interrupted",  # It was cut short, as by Escape.
    "not-delivered",  # One of the user's hooks turned the message away.
    "stopped",  # claude has exited, or the session is gone.
]
"""What became of a turn."""


class _AgentListing(TypedDict):
    sessions: list[AgentRow]


class AgentListing(_AgentListing, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _AgentRow(TypedDict):
    slug: str | None
    """Null for a claude that ccs does not manage."""
    status: Status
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
    unseen: bool
    """Whether a turn has ended since anyone last viewed or read the session."""


class AgentRow(_AgentRow, total=False):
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
    contextTokens: int | None
    """How many tokens the model was last given, or a compaction has left. Null before the first reply."""
    title: str
    """The conversation's title; empty if it has none."""
    asks: Asks | None
    """What it asks, if anything."""
    failed: list[str] | None
    """With `mcp`: the MCP servers that failed."""
    git: GitState | None
    """With `git`, for a session in a checkout that has a commit."""
    setup: Setup | None
    """Present while the worktree's `.ccs/setup` is running, and after it has failed."""


class _Answered(TypedDict):
    slug: str
    sessionId: str
    id: str
    """The request that was decided."""


class Answered(_Answered, total=False):
    """The session has taken the answer."""
    warnings: list[str]
    """What the user should be told besides the result."""


class Asks(TypedDict):
    """What a session asks of a person."""
    id: str
    """It names this request and no other."""
    kind: AskKind
    summary: str
    """One line that is safe to print. A command in it is whole, however long."""
    tool: str | None
    input: Any
    """The tool's input as the model wrote it, so escape it before you print it."""
    questions: list[Question] | None
    """With `question`."""
    always: str | None
    """What `always` would grant besides; null where it is not offered."""
    answerable: bool
    """Whether `answer` can decide it. If not, it is answered in the pane or the app."""


class _Attachment(TypedDict):
    slug: str
    command: list[str]
    """The program and its arguments, to be run at the caller's terminal."""


class Attachment(_Attachment, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class Choice(TypedDict):
    label: str
    description: str


class Collected(TypedDict):
    """An item as it was last judged, and what became of it."""
    id: str
    """`session:<slug>`, `scratch:<path>`, `worktree:<path>` or `discarded:<name>`."""
    kind: GcKind
    action: GcAction
    cause: GcCause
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
    """When a scratch directory was made, from its mark, or when a worktree was discarded."""
    labels: dict[str, str]
    """Those of its session, or of the last one that it had."""
    deletesBranch: bool
    """Whether a worktree's branch goes with it."""
    buildOutput: list[str]
    """The directories of build output that go with a worktree, from its top."""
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


class _Diff(TypedDict):
    path: str
    """The top of the checkout."""
    branch: str | None
    base: str
    """The branch or commit that it is compared with."""
    files: list[DiffFile]
    text: str
    """The patch, or the summary. A byte that is not UTF-8 becomes U+FFFD."""


class Diff(_Diff, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


_DiffFileKeywords = TypedDict("_DiffFileKeywords", {"from": 'str | None'})


class DiffFile(_DiffFileKeywords):
    path: str
    """From the top of the checkout."""
    added: int | None
    """Lines; null for a binary file."""
    deleted: int | None


class _DiscardPlan(TypedDict):
    worktree: GcItem
    """With the `slug` of the session that ends."""
    files: int
    """How many edited, new and ignored files or directories are saved besides the commits."""


class DiscardPlan(_DiscardPlan, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _DiscardReport(TypedDict):
    worktree: GcItem
    name: str | None
    """What `discard.undo` takes. This and the rest are null if the directory was gone already."""
    ref: str | None
    """The ref that holds the commits, the edits and the new files."""
    files: str | None
    """The private directory that holds the ignored files."""
    undo: str | None
    """The command that undoes it."""


class DiscardReport(_DiscardReport, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _DiscardUndone(TypedDict):
    path: str
    branch: str | None


class DiscardUndone(_DiscardUndone, total=False):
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
    delivered: bool | None
    """Only from `send`: whether the message is in the conversation, or null if that is not known."""
    sessions: list[Settled]
    """In the order asked for. With `any`, those that still work are left out, except at a timeout."""
    warnings: list[str]


class Finding(TypedDict):
    check: str
    """What was looked at, such as `tmux` or `login`. A check may have several findings."""
    level: Level
    detail: str
    remedy: str | None
    """The shell command that mends it. Every problem has one."""


class _FollowEvent(TypedDict):
    subscription: int
    event: FollowEventKind
    cursor: str
    """Where a later `follow` can go on from."""
    sessionId: str
    """The conversation."""


class FollowEvent(_FollowEvent, total=False):
    """The parameters of a `follow.event` notification."""
    at: int | None
    """When it happened, in epoch milliseconds."""
    text: str | None
    """With `prompt`, `text` and `result`: the words. With `end`: the error, if the turn failed."""
    origin: str | None
    """With `prompt`: as in `read`."""
    callId: str | None
    """With `tool` and `result`: the id that pairs them."""
    tool: str | None
    """With `tool`: its name."""
    input: Any
    """With `tool`."""
    isError: bool | None
    """With `result`: whether the call failed or was refused."""
    outcome: TurnOutcome | None
    """With `end`."""


class GcItem(TypedDict):
    id: str
    """`session:<slug>`, `scratch:<path>`, `worktree:<path>` or `discarded:<name>`."""
    kind: GcKind
    action: GcAction
    cause: GcCause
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
    """When a scratch directory was made, from its mark, or when a worktree was discarded."""
    labels: dict[str, str]
    """Those of its session, or of the last one that it had."""
    deletesBranch: bool
    """Whether a worktree's branch goes with it."""
    buildOutput: list[str]
    """The directories of build output that go with a worktree, from its top."""


class _GcPlan(TypedDict):
    items: list[GcItem]
    """Sessions, then scratch directories, then worktrees and what was discarded, which is also the
    order of an apply.
    """


class GcPlan(_GcPlan, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _GcReport(TypedDict):
    items: list[Collected]


class GcReport(_GcReport, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class GitState(TypedDict):
    """How a checkout stands against its base, as `diff` compares them."""
    ahead: int
    """The commits that the base lacks."""
    behind: int
    """The base's commits that it lacks."""
    dirty: bool
    """Whether it has edits or new files."""
    added: int
    """Lines, in commits, edits and new files together."""
    deleted: int


class _Greeting(TypedDict):
    version: str
    """The server's version."""
    pid: int
    """The server's process id."""


class Greeting(_Greeting, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _History(TypedDict):
    conversations: list[PastConversation]
    """Newest first."""


class History(_History, total=False):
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


class _Interrupted(TypedDict):
    slug: str
    sessionId: str | None
    status: Status
    """What the session is now. It is `busy` if a message was queued behind the turn."""
    ended: Interruption | None
    """What was ended; null if nothing was going on."""
    prompt: str | None
    """If no reply had begun, Claude Code gives the prompt back. It has been taken out of the input
    box, and is no longer part of the conversation.
    """


class Interrupted(_Interrupted, total=False):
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


class _Labelled(TypedDict):
    slug: str
    labels: dict[str, str]
    """All that the session now has."""


class Labelled(_Labelled, total=False):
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
    began: Began
    prompted: bool
    """Whether this call passed its prompt on."""


class Launched(_Launched, total=False):
    """A session that takes input."""
    warnings: list[str]
    """What the user should be told besides the result."""


class _Listing(TypedDict):
    sessions: list[Row]


class Listing(_Listing, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _MergePlan(TypedDict):
    worktree: GcItem
    """The worktree as `gc` would judge it after the merge, with the `slug` of the session that ends."""
    into: str
    commits: int
    """How many commits it brings; 0 if the branch is merged already."""


class MergePlan(_MergePlan, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _Merged(TypedDict):
    into: str
    commit: str | None
    """Where that branch is now. Null if only the removal was left of an earlier merge."""
    commits: int
    """How many commits it brought."""
    worktree: Collected
    """The merge stands even if the worktree was kept."""


class Merged(_Merged, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class PastConversation(TypedDict):
    sessionId: str
    path: str | None
    """The directory that it belongs to, which may be gone. Null if its transcript names none."""
    title: str
    """Empty if it has none."""
    updatedAt: int
    """When its transcript last changed, in epoch seconds."""
    excerpt: str
    """One line of a message that holds the words, or else of the first message."""
    slug: str | None
    """The session that has it or last had it. Null if ccs did not start it."""
    labels: dict[str, str]
    transcript: str
    command: str
    """A line for a shell that brings it back, or shows it if a session has it."""
    replaces: str | None
    """The session that `command` ends first, since that has the directory for another conversation."""


class Progress(TypedDict):
    """The parameters of a `progress` notification."""
    message: str
    """What the server is doing, for a person to read."""


class Question(TypedDict):
    question: str
    header: str
    options: list[Choice]
    multiSelect: bool
    """Whether several options may be chosen."""


class _Reading(TypedDict):
    slug: str
    sessionId: str | None
    status: Status
    """As in `ls`, or `ended` for a session that is gone."""
    asks: Asks | None
    """What it asks, if anything."""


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
    untrusted: str | None
    """With `trust`: the directory that needs the user's consent first, if one does."""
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


class _RestoreItem(TypedDict):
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
    """It comes back asleep. A plan says so of one that was; set it to have any other come back so."""
    closed: bool
    """It had been closed in the app when the plan was made."""
    named: bool
    """It was asked for by name, so it is taken even if it was dismissed."""


class RestoreItem(_RestoreItem, total=False):
    """A conversation that can be brought back."""
    cutOff: bool
    """Its last turn was cut off, and is not taken up again until it gets a message. Otherwise absent."""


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
    cutOff: bool
    """Its last turn was cut off, and is not taken up again until it gets a message. Otherwise absent."""


class _Row(TypedDict):
    slug: str
    status: Status
    """Claude Code's (`idle`, `busy`, `waiting`, `shell`, or a later word), or `running`, `starting`,
    `asleep` or `stopped`.
    """
    sessionId: str
    """The conversation, or `-`."""
    path: str
    """The directory, or `-`."""
    tmux: str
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
    unseen: bool
    """Whether a turn has ended since anyone last viewed or read the session."""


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
    contextTokens: int | None
    """How many tokens the model was last given, or a compaction has left. Null before the first reply."""
    title: str
    """The conversation's title; empty if it has none."""
    asks: Asks | None
    """What it asks, if anything."""
    failed: list[str] | None
    """With `mcp`: the MCP servers that failed."""
    git: GitState | None
    """With `git`, for a session in a checkout that has a commit."""
    setup: Setup | None
    """Present while the worktree's `.ccs/setup` is running, and after it has failed."""


class Script(TypedDict):
    """An executable script in a repository's main checkout."""
    path: str
    text: str
    digest: str
    """It stands for this name with this text."""
    approved: bool


class _Scripts(TypedDict):
    repo: str
    scripts: list[Script]


class Scripts(_Scripts, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class _Sent(TypedDict):
    slug: str
    sessionId: str
    woke: bool
    """Whether the session was resumed for it."""


class Sent(_Sent, total=False):
    """The message is in the conversation."""
    status: Status
    """What the turn left the session as: `idle`, `shell`, `waiting`, or `stopped` after `/exit`."""
    reply: str | None
    """The model's last words in the turn; null if a person is needed first."""
    waitingFor: str | None
    """What a person is needed for."""
    asks: Asks | None
    """What it asks, if anything."""
    warnings: list[str]
    """What the user should be told besides the result."""


class Setting(TypedDict):
    value: str
    source: Source


class Settled(TypedDict):
    """A session as it was when it ceased to work."""
    slug: str
    sessionId: str | None
    status: Status
    """As in `ls`."""
    outcome: TurnOutcome
    waitingFor: str | None
    """What a person is needed for."""
    error: str | None
    """What went wrong."""
    asks: Asks | None
    """What it asks, if anything."""


class Setup(TypedDict):
    """How a worktree's `.ccs/setup` is getting on."""
    state: SetupState
    line: str
    """The last line in the pane; empty after a failure."""


class _Subscribed(TypedDict):
    subscription: int


class Subscribed(_Subscribed, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class Tokens(TypedDict):
    input: int
    """Input that was neither read from the cache nor written to it."""
    output: int
    cacheWrite: int
    cacheRead: int
    costUsd: float | None
    """Dollars, as Claude Code reckoned them on leaving each conversation. Null unless it did so for
    all.
    """


class _Trusted(TypedDict):
    path: str
    changed: bool
    """False if it was trusted before the call."""
    approved: list[str]
    """The repository's `.ccs/setup` and `.ccs/teardown`, where this call has approved them."""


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


class _Usage(TypedDict):
    rows: list[UsageRow]
    """Days in their order, and anything else with the most tokens first."""
    total: Tokens


class Usage(_Usage, total=False):
    warnings: list[str]
    """What the user should be told besides the result."""


class UsageRow(TypedDict):
    key: str | None
    """The session's latest conversation, the repository's path, the day as `2027-01-31`, the model, or
    the label's value. Null for what has none.
    """
    session: UsageSession | None
    """Null unless the rows are sessions."""
    input: int
    """Input that was neither read from the cache nor written to it."""
    output: int
    cacheWrite: int
    cacheRead: int
    costUsd: float | None
    """Dollars, as Claude Code reckoned them on leaving each conversation. Null unless it did so for
    all.
    """


class UsageSession(TypedDict):
    slug: str | None
    """Null if ccs did not start it."""
    path: str | None
    labels: dict[str, str]
    sessionIds: list[str]
    """Its conversations, oldest first. Each `/clear` begins one."""


class _Waited(TypedDict):
    sessions: list[Settled]
    """In the order asked for. With `any`, those that still work are left out, except at a timeout."""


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
    """A session as it last was. Unless it has `ended`, it has only lost the labels that were asked
    for.
    """
    event: Literal["removed"]
    subscription: int
    session: Row
    ended: bool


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
    """The main checkout, or the top of a bare repository."""
    branch: str

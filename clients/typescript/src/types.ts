// Generated from docs/openrpc.json by `python3 clients/generate`. Do not edit.

export interface AgentListing {
  sessions: Array<AgentRow>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** One session. */
export interface AgentRow {
  /** Null for a claude that ccs does not manage. */
  slug: string | null;
  /**
   * Claude Code's (`idle`, `busy`, `waiting`, `shell`, or a later word), or `running`, `starting`,
   * `asleep` or `stopped`.
   */
  status: Status;
  /** The conversation, or `-`. */
  sessionId: string;
  /** The directory, or `-`. */
  path: string;
  /** The tmux session's name. */
  tmux: string | null;
  labels: Record<string, string>;
  /** When claude started, in epoch milliseconds. */
  startedAt: number | null;
  /** The transcript, which may not exist yet. */
  transcript: string | null;
  worktree: Worktree | null;
  /** claude's process id. */
  pid: number | null;
  /** What a person is needed for. */
  waitingFor: string | null;
  /** Whether a tmux client shows the session. */
  attached: boolean;
  /** Whether a turn has ended since anyone last viewed or read the session. */
  unseen: boolean;
  /** claude's resident memory, in MiB. */
  rssMb?: number | null;
  /** When the transcript last changed, in epoch seconds. */
  updatedAt?: number | null;
  /** The time since the last request, such as `5m`, `3h` or `2d`; empty if unknown. */
  age?: string;
  /** The last request, cut to 70 columns. */
  request?: string;
  closed?: Closed | null;
  /** When that request was made, in epoch seconds. */
  requestedAt?: number | null;
  /** How many tokens the model was last given, or a compaction has left. Null before the first reply. */
  contextTokens?: number | null;
  /** The conversation's title; empty if it has none. */
  title?: string;
  /** What it asks, if anything. */
  asks?: Asks | null;
  /** With `mcp`: the MCP servers that failed. */
  failed?: Array<string> | null;
  /** With `git`, for a session in a checkout that has a commit. */
  git?: GitState | null;
  /** Present while the worktree's `.ccs/setup` is running, and after it has failed. */
  setup?: Setup | null;
}

/** The session has taken the answer. */
export interface Answered {
  slug: string;
  sessionId: string;
  /** The request that was decided. */
  id: string;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export type AskKind =
  | "permission"
  | "question"
  | "plan"
  /** A dialog that is only shown, such as trust or login. */
  | "other"
  | (string & {});

/** What a session asks of a person. */
export interface Asks {
  /** It names this request and no other. */
  id: string;
  kind: AskKind;
  /** One line that is safe to print. A command in it is whole, however long. */
  summary: string;
  tool: string | null;
  /** The tool's input as the model wrote it, so escape it before you print it. */
  input: unknown;
  /** With `question`. */
  questions: Array<Question> | null;
  /** What `always` would grant besides; null where it is not offered. */
  always: string | null;
  /** Whether `answer` can decide it. If not, it is answered in the pane or the app. */
  answerable: boolean;
}

export interface Attachment {
  slug: string;
  /** The program and its arguments, to be run at the caller's terminal. */
  command: Array<string>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** What a call did to have the session running. */
export type Began =
  /** It started claude with an empty conversation. */
  | "afresh"
  /** It started claude with a conversation that had begun. */
  | "resumed"
  /** claude was running already. */
  | "found";

export interface Choice {
  label: string;
  description: string;
}

/** How a session was closed in the app. */
export type Closed =
  | "archived"
  | "deleted";

/** The stable name of a failure. */
export type Code =
  /** The arguments or parameters are wrong. */
  | "usage"
  /** A setting has a value that it cannot take. */
  | "invalid-setting"
  /** tmux is not installed. */
  | "tmux-missing"
  /** The prompt file cannot be read. */
  | "prompt-file"
  /** Every scratch slot is taken. */
  | "scratch-full"
  /** The tmux session is there, but its claude has exited. */
  | "stale-pane"
  /** Another process or place has that conversation. */
  | "session-id-in-use"
  /** tmux failed or did not answer. */
  | "tmux"
  /** claude exited, stopped at a dialog or took too long to start. */
  | "not-registered"
  /** No session has that slug. */
  | "not-found"
  /** The session is the hub. */
  | "hub"
  /** The session is the caller's own. */
  | "own-session"
  /** The session is working. */
  | "working"
  /** The directory has uncommitted changes. */
  | "dirty"
  /** Something of the user's runs in the pane. */
  | "occupied"
  /** The branch conflicts with the one that it is to be merged into. */
  | "conflict"
  /** The branch has no base to be merged into or compared with. */
  | "no-base"
  /** git would not make the merge, most often for a hook. */
  | "git-refused"
  /** The branch is no longer where it was planned or saved, or its worktree has left it. */
  | "branch-moved"
  /** The worktree is in use, is not ccs's own, or holds something that cannot be saved. */
  | "kept"
  /** The conversation's transcript is gone. */
  | "no-transcript"
  /** A process did not end when it was asked to. */
  | "still-running"
  /** The session needs a person. */
  | "waiting"
  /** The input box holds text, or is not the plain input box. */
  | "draft"
  /** The pane is in one of tmux's modes. */
  | "copy-mode"
  /** The session was closed in the app. */
  | "closed"
  /** The conversation was moved to the background. */
  | "backgrounded"
  /** Claude Code would run the text as a command. */
  | "looks-like-command"
  /** The message was typed, but did not show up in the transcript. */
  | "not-delivered"
  /** That key was given with another message. */
  | "id-in-use"
  /** The user's key bindings leave no key that submits a message. */
  | "no-key"
  /** The turn ended in an error from the API. */
  | "api-error"
  /** The turn was interrupted before it had a reply. */
  | "interrupted"
  /** claude exited. */
  | "stopped"
  /** The request has passed, or another answer came first. */
  | "stale-request"
  /** ccs can only show what the session asks. */
  | "not-answerable"
  /** A session tried to answer another without its user's consent. */
  | "needs-approval"
  /** The time limit passed. */
  | "timeout"
  /** The hub has no Remote Control link. */
  | "no-rc"
  /** The hub's Claude Code is logged out. */
  | "needs-login"
  /** The hub is paused. */
  | "paused"
  /** The hub failed too often, and waits for a person. */
  | "needs-attention"
  /** The session has a viewer, a Remote Control link or a scheduled job. */
  | "in-use"
  /** No profile has that name. */
  | "unknown-profile"
  /** A profile cannot be read or understood. */
  | "bad-profile"
  /** An argument for claude would break the session. */
  | "refused-argument"
  /** An agent asked for what only a person may. */
  | "not-for-agents"
  /** The directory's session has other options than those given. */
  | "options-differ"
  /** The file with the session's options is gone or broken. */
  | "options-lost"
  /** That claude could not be started again as it is. */
  | "not-adoptable"
  /** claude, git or another program is not installed. */
  | "program-missing"
  /** The target is neither a directory nor a repository that ccs knows. */
  | "unknown-target"
  /** The name could mean several things. */
  | "ambiguous"
  /** The name or the directory is the hub's. */
  | "reserved"
  /** The directory is not there, or cannot be used. */
  | "no-directory"
  /** A branch was named for a directory that is no git repository. */
  | "not-a-repository"
  /** git does not allow that name for a branch. */
  | "bad-branch"
  /** The base is no commit of the repository. */
  | "unknown-base"
  /** Something else is where the directory would go. */
  | "path-taken"
  /** The directory is no scratch directory of ccs's, or cannot be moved there. */
  | "not-movable"
  /** Another command is at work on the same thing. Try again later. */
  | "locked"
  /** It changed while the call was under way, and nothing was done. Repeat the call. */
  | "changed"
  /** Claude Code's trust store is broken. */
  | "trust-store"
  /** git or another program failed or hung. */
  | "command-failed"
  /** The directory's session is on another tmux server. */
  | "other-server"
  /** The server could not be reached, or went away during the call. */
  | "server"
  /** Another machine did not answer, so nothing was done there. */
  | "unreachable"
  /** The server is of an earlier release, which lacks that method or parameter. */
  | "outdated"
  /** A repository's script is new or changed, and the user has yet to approve it. */
  | "unapproved"
  /** The session's `.ccs/setup` is still running. */
  | "setting-up"
  /** `.ccs/setup` or `.ccs/teardown` failed. */
  | "script-failed"
  /** A fault in ccs. */
  | "internal"
  /** Anything else. */
  | "fail"
  | (string & {});

/** An item as it was last judged, and what became of it. */
export interface Collected {
  /** `session:<slug>`, `scratch:<path>`, `worktree:<path>` or `discarded:<name>`. */
  id: string;
  kind: GcKind;
  action: GcAction;
  cause: GcCause;
  reason: string;
  /**
   * For what is kept, the way forward. For a session that goes, the command that opens its conversation
   * again.
   */
  hint: string | null;
  path: string | null;
  /** A session's slug, or the one that a scratch directory was issued for. */
  slug: string | null;
  /** A session's conversation. If it has another by the time of the apply, it is kept. */
  sessionId: string | null;
  /** A worktree's main checkout. */
  repo: string | null;
  branch: string | null;
  /** A worktree's commit. If it has another by the time of the apply, it is kept. */
  head: string | null;
  /** When a scratch directory was made, from its mark, or when a worktree was discarded. */
  issuedAt: string | null;
  /** Those of its session, or of the last one that it had. */
  labels: Record<string, string>;
  /** Whether a worktree's branch goes with it. */
  deletesBranch: boolean;
  /** The directories of build output that go with a worktree, from its top. */
  buildOutput: Array<string>;
  outcome: Outcome;
}

export interface Config {
  configFile: string;
  configFileExists: boolean;
  settings: Record<string, Setting>;
  /** What is wrong with the values. Other methods fail until it is mended. */
  invalid?: Array<string>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Diagnosis {
  /** No finding is a problem. */
  ok: boolean;
  findings: Array<Finding>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Diff {
  /** The top of the checkout. */
  path: string;
  branch: string | null;
  /** The branch or commit that it is compared with. */
  base: string;
  files: Array<DiffFile>;
  /** The patch, or the summary. A byte that is not UTF-8 becomes U+FFFD. */
  text: string;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface DiffFile {
  /** From the top of the checkout. */
  path: string;
  /** Its old path, if it was renamed. */
  from: string | null;
  /** Lines; null for a binary file. */
  added: number | null;
  deleted: number | null;
}

export interface DiscardPlan {
  /** With the `slug` of the session that ends. */
  worktree: GcItem;
  /** How many edited, new and ignored files or directories are saved besides the commits. */
  files: number;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface DiscardReport {
  worktree: GcItem;
  /** What `discard.undo` takes. This and the rest are null if the directory was gone already. */
  name: string | null;
  /** The ref that holds the commits, the edits and the new files. */
  ref: string | null;
  /** The private directory that holds the ignored files. */
  files: string | null;
  /** The command that undoes it. */
  undo: string | null;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface DiscardUndone {
  path: string;
  branch: string | null;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** A result that holds nothing. */
export interface Done {
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** The `data` of a JSON-RPC error. */
export interface ErrorData {
  code: Code;
  /** The exit code that the CLI gives for it. */
  exit: number;
  /** The next step. */
  hint: string | null;
  /** The last lines of the pane, where they show the cause. */
  screen?: string | null;
  /** Only from `send`: whether the message is in the conversation, or null if that is not known. */
  delivered?: boolean | null;
  /** In the order asked for. With `any`, those that still work are left out, except at a timeout. */
  sessions?: Array<Settled>;
  warnings?: Array<string>;
}

export interface Finding {
  /** What was looked at, such as `tmux` or `login`. A check may have several findings. */
  check: string;
  level: Level;
  detail: string;
  /** The shell command that mends it. Every problem has one. */
  remedy: string | null;
}

/** The parameters of a `follow.event` notification. */
export interface FollowEvent {
  subscription: number;
  event: FollowEventKind;
  /** Where a later `follow` can go on from. */
  cursor: string;
  /** The conversation. */
  sessionId: string;
  /** When it happened, in epoch milliseconds. */
  at?: number | null;
  /** With `prompt`, `text` and `result`: the words. With `end`: the error, if the turn failed. */
  text?: string | null;
  /** With `prompt`: as in `read`. */
  origin?: string | null;
  /** With `tool` and `result`: the id that pairs them. */
  callId?: string | null;
  /** With `tool`: its name. */
  tool?: string | null;
  /** With `tool`. */
  input?: unknown;
  /** With `result`: whether the call failed or was refused. */
  isError?: boolean | null;
  /** With `end`. */
  outcome?: TurnOutcome | null;
}

export type FollowEventKind =
  | "prompt"
  /** The first event of a subscription that was given no cursor. It only gives one. */
  | "start"
  /** Words of the model. */
  | "text"
  /** The model called a tool. */
  | "tool"
  /** What a tool gave back. */
  | "result"
  /** The turn is over. */
  | "end"
  /** The session has been ended, and nothing follows. */
  | "gone";

export type GcAction =
  | "remove"
  | "keep";

/** The stable name of why something goes or stays. */
export type GcCause =
  /** The session's claude has exited. */
  | "exited"
  /** The session was closed in the app. */
  | "closed"
  /** The scratch directory holds nothing. */
  | "empty"
  /** The branch is merged. */
  | "merged"
  /** The branch's changes were merged as other commits. */
  | "squashed"
  /** It is what `discard` removes, or has saved. */
  | "discarded"
  /** The directory or the session is not there. */
  | "gone"
  /** An earlier removal was cut short. */
  | "half-removed"
  /** The worktree's checkout was cut short. */
  | "half-made"
  /** It is the hub, or holds its directory. */
  | "hub"
  /** The session is asleep. */
  | "asleep"
  /** A session, a person or a process is using it. */
  | "in-use"
  /** `restore --last` would bring back a session in it. */
  | "restorable"
  /** ccs did not make it. */
  | "foreign"
  /** The scratch directory holds files. */
  | "has-files"
  /** The worktree was moved by hand. */
  | "moved"
  /** The worktree is locked. */
  | "locked"
  /** A rebase, a merge or the like is under way. */
  | "under-way"
  /** The worktree is on no branch. */
  | "detached"
  /** The branch is not merged. */
  | "unmerged"
  /** It has edits or new files. */
  | "uncommitted"
  /** It has an ignored file that exists nowhere else. */
  | "ignored"
  /** It holds another repository. */
  | "nested-repository"
  /** Something is mounted in it. */
  | "mounted"
  /** It has its own clone of a submodule. */
  | "submodule"
  /** It is all that leads to a commit. */
  | "only-commit"
  /** It has changed since the plan. */
  | "changed"
  /** It could not be judged or removed. */
  | "failed";

export interface GcItem {
  /** `session:<slug>`, `scratch:<path>`, `worktree:<path>` or `discarded:<name>`. */
  id: string;
  kind: GcKind;
  action: GcAction;
  cause: GcCause;
  reason: string;
  /**
   * For what is kept, the way forward. For a session that goes, the command that opens its conversation
   * again.
   */
  hint: string | null;
  path: string | null;
  /** A session's slug, or the one that a scratch directory was issued for. */
  slug: string | null;
  /** A session's conversation. If it has another by the time of the apply, it is kept. */
  sessionId: string | null;
  /** A worktree's main checkout. */
  repo: string | null;
  branch: string | null;
  /** A worktree's commit. If it has another by the time of the apply, it is kept. */
  head: string | null;
  /** When a scratch directory was made, from its mark, or when a worktree was discarded. */
  issuedAt: string | null;
  /** Those of its session, or of the last one that it had. */
  labels: Record<string, string>;
  /** Whether a worktree's branch goes with it. */
  deletesBranch: boolean;
  /** The directories of build output that go with a worktree, from its top. */
  buildOutput: Array<string>;
}

export type GcKind =
  | "session"
  | "scratch"
  | "worktree"
  /** What `discard` has saved. An item of this kind whose action is `remove` deletes it. */
  | "discarded";

export interface GcPlan {
  /**
   * Sessions, then scratch directories, then worktrees and what was discarded, which is also the order
   * of an apply.
   */
  items: Array<GcItem>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface GcReport {
  items: Array<Collected>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** How a checkout stands against its base, as `diff` compares them. */
export interface GitState {
  /** The commits that the base lacks. */
  ahead: number;
  /** The base's commits that it lacks. */
  behind: number;
  /** Whether it has edits or new files. */
  dirty: boolean;
  /** Lines, in commits, edits and new files together. */
  added: number;
  deleted: number;
}

export interface Greeting {
  /** The server's version. */
  version: string;
  /** The server's process id. */
  pid: number;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface History {
  /** Newest first. */
  conversations: Array<PastConversation>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export type HookEvent =
  | "began"
  | "exited";

export interface HubDown {
  slug: string;
  /** The conversation that was ended; empty if there was no hub. */
  previousSessionId: string;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export type HubState =
  | "healthy"
  /** It runs, but has no Remote Control link. */
  | "no-rc"
  /** Its claude has exited. */
  | "stopped"
  /** Its claude runs but is not registered, as at a dialog. */
  | "starting"
  /** It has no tmux session. */
  | "absent"
  /** Claude Code is logged out. */
  | "needs-login"
  /** `hub.down` was called. */
  | "paused"
  /** It was started too often, and has been given up on. */
  | "needs-attention";

/** A string is empty where its value is not known. */
export interface HubStatus {
  slug: string;
  state: HubState;
  sessionId: string;
  tmux: string;
  path: string;
  /** The id of the Remote Control link. */
  bridge: string;
  /** The value of `CCS_REMOTE_CONTROL`. */
  remoteControl: string;
  /** How many starts are on record. */
  restarts: number;
  paused: boolean;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** A running hub, which is `healthy` or `no-rc`. A string is empty where its value is not known. */
export interface HubUp {
  slug: string;
  state: HubState;
  sessionId: string;
  previousSessionId: string;
  path: string;
  tmux: string;
  /** The id of the Remote Control link. */
  bridge: string;
  transcript: string;
  /** Whether this call started it. */
  created: boolean;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Interrupted {
  slug: string;
  sessionId: string | null;
  /** What the session is now. It is `busy` if a message was queued behind the turn. */
  status: Status;
  /** What was ended; null if nothing was going on. */
  ended: Interruption | null;
  /**
   * If no reply had begun, Claude Code gives the prompt back. It has been taken out of the input box,
   * and is no longer part of the conversation.
   */
  prompt: string | null;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export type Interruption =
  | "turn"
  | "menu";

export interface Killed {
  /** Null for a claude that ccs does not manage. */
  slug: string | null;
  tmux: string | null;
  sessionId: string | null;
  path: string | null;
  /** The shell command that opens the conversation again. */
  resume: string | null;
  worktree: Worktree | null;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Labelled {
  slug: string;
  /** All that the session now has. */
  labels: Record<string, string>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** A session that takes input. */
export interface Launched {
  slug: string;
  sessionId: string;
  path: string;
  /** The tmux session's name. */
  tmux: string;
  /** Where the transcript is, or will be after the first message. */
  transcript: string;
  /** False if the session was there before the call. */
  created: boolean;
  running: boolean;
  began: Began;
  /** Whether this call passed its prompt on. */
  prompted: boolean;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export type Level =
  | "ok"
  | "problem"
  /** Worth knowing, but nothing is broken. */
  | "note";

export interface Listing {
  sessions: Array<Row>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface MergePlan {
  /** The worktree as `gc` would judge it after the merge, with the `slug` of the session that ends. */
  worktree: GcItem;
  into: string;
  /** How many commits it brings; 0 if the branch is merged already. */
  commits: number;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Merged {
  into: string;
  /** Where that branch is now. Null if only the removal was left of an earlier merge. */
  commit: string | null;
  /** How many commits it brought. */
  commits: number;
  /** The merge stands even if the worktree was kept. */
  worktree: Collected;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** What became of a plan's item. */
export type Outcome =
  | "done"
  | "failed"
  /** It changed since the plan, or the plan kept it. */
  | "kept";

export interface PastConversation {
  sessionId: string;
  /** The directory that it belongs to, which may be gone. Null if its transcript names none. */
  path: string | null;
  /** Empty if it has none. */
  title: string;
  /** When its transcript last changed, in epoch seconds. */
  updatedAt: number;
  /** One line of a message that holds the words, or else of the first message. */
  excerpt: string;
  /** The session that has it or last had it. Null if ccs did not start it. */
  slug: string | null;
  labels: Record<string, string>;
  transcript: string;
  /** A line for a shell that brings it back, or shows it if a session has it. */
  command: string;
  /** The session that `command` ends first, since that has the directory for another conversation. */
  replaces: string | null;
}

/** The parameters of a `progress` notification. */
export interface Progress {
  /** What the server is doing, for a person to read. */
  message: string;
}

export interface Question {
  question: string;
  header: string;
  options: Array<Choice>;
  /** Whether several options may be chosen. */
  multiSelect: boolean;
}

export interface Reading {
  slug: string;
  sessionId: string | null;
  /** As in `ls`, or `ended` for a session that is gone. */
  status: Status;
  /** What it asks, if anything. */
  asks: Asks | null;
  /** Oldest first. Absent with `screen`. */
  turns?: Array<Turn> | null;
  screen?: string | null;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export type ReapAction =
  | "reap"
  | "keep";

export interface ReapItem {
  slug: string;
  sessionId: string | null;
  path: string | null;
  action: ReapAction;
  reason: string;
  /** The memory of claude and its descendants, in MiB. */
  rssMb: number;
  /** The limit that it was judged by. */
  idleMs: number;
  /**
   * When its clock started, in epoch milliseconds. If that has moved by the time of the apply, it is
   * kept.
   */
  idleSince: number | null;
}

export interface ReapPlan {
  /** The limit in force; 0 if reaping is off. */
  idleMs: number;
  items: Array<ReapItem>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface ReapReport {
  items: Array<Reaped>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Reaped {
  slug: string;
  sessionId: string | null;
  outcome: Outcome;
  reason: string;
  /** The memory that was freed, in MiB. */
  rssMb: number;
}

export interface Resolved {
  slug: string;
  path: string;
  /** With `trust`: the directory that needs the user's consent first, if one does. */
  untrusted?: string | null;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** A directory or conversation that a claude has already. */
export interface RestoreAlive {
  slug: string;
  path: string;
  /** The conversation that is running. */
  sessionId: string;
  tmux: string;
}

export interface RestoreConversation {
  sessionId: string;
  /** When its transcript last changed, in epoch seconds. */
  updatedAt: number;
  /** Empty if it has none. */
  title: string;
}

export interface RestoreFailed {
  slug: string;
  tmux: string;
  /** The cause and the next step. */
  reason: string;
  /** The last lines of the pane, where they show the cause. */
  screen?: string | null;
}

/** A conversation that can be brought back. */
export interface RestoreItem {
  slug: string;
  path: string;
  sessionId: string;
  /** The tmux session's name. */
  tmux: string;
  /** When its transcript last changed, in epoch seconds. Null if it was never used. */
  updatedAt: number | null;
  /** Empty if it has none. */
  title: string;
  /** The user's last request, cut to 70 columns. */
  request: string;
  /** It comes back asleep. A plan says so of one that was; set it to have any other come back so. */
  asleep: boolean;
  /** It had been closed in the app when the plan was made. */
  closed: boolean;
  /** It was asked for by name, so it is taken even if it was dismissed. */
  named: boolean;
  /** Its last turn was cut off, and is not taken up again until it gets a message. Otherwise absent. */
  cutOff?: boolean;
}

export interface RestoreList {
  sessions: Array<RestorePlace>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface RestorePlace {
  slug: string;
  path: string;
  /** Newest first. */
  conversations: Array<RestoreConversation>;
}

export interface RestorePlan {
  /** Always false. */
  applied: boolean;
  ready: Array<RestoreItem>;
  alive: Array<RestoreAlive>;
  skipped: Array<RestoreSkipped>;
  /** How many would be ready with `last`. Only a plan without filters gives it, and not when it is 0. */
  lastCount?: number | null;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface RestoreReport {
  /** Always true. */
  applied: boolean;
  restored: Array<Restored>;
  failed: Array<RestoreFailed>;
  alive: Array<RestoreAlive>;
  skipped: Array<RestoreSkipped>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface RestoreSkipped {
  slug: string;
  reason: string;
}

export interface Restored {
  slug: string;
  sessionId: string;
  tmux: string;
  /** True if it came back asleep, and otherwise absent. */
  asleep?: boolean;
  /** Its last turn was cut off, and is not taken up again until it gets a message. Otherwise absent. */
  cutOff?: boolean;
}

/** One session. */
export interface Row {
  slug: string;
  /**
   * Claude Code's (`idle`, `busy`, `waiting`, `shell`, or a later word), or `running`, `starting`,
   * `asleep` or `stopped`.
   */
  status: Status;
  /** The conversation, or `-`. */
  sessionId: string;
  /** The directory, or `-`. */
  path: string;
  /** The tmux session's name. */
  tmux: string;
  labels: Record<string, string>;
  /** When claude started, in epoch milliseconds. */
  startedAt: number | null;
  /** The transcript, which may not exist yet. */
  transcript: string | null;
  worktree: Worktree | null;
  /** claude's process id. */
  pid: number | null;
  /** What a person is needed for. */
  waitingFor: string | null;
  /** Whether a tmux client shows the session. */
  attached: boolean;
  /** Whether a turn has ended since anyone last viewed or read the session. */
  unseen: boolean;
  /** claude's resident memory, in MiB. */
  rssMb?: number | null;
  /** When the transcript last changed, in epoch seconds. */
  updatedAt?: number | null;
  /** The time since the last request, such as `5m`, `3h` or `2d`; empty if unknown. */
  age?: string;
  /** The last request, cut to 70 columns. */
  request?: string;
  closed?: Closed | null;
  /** When that request was made, in epoch seconds. */
  requestedAt?: number | null;
  /** How many tokens the model was last given, or a compaction has left. Null before the first reply. */
  contextTokens?: number | null;
  /** The conversation's title; empty if it has none. */
  title?: string;
  /** What it asks, if anything. */
  asks?: Asks | null;
  /** With `mcp`: the MCP servers that failed. */
  failed?: Array<string> | null;
  /** With `git`, for a session in a checkout that has a commit. */
  git?: GitState | null;
  /** Present while the worktree's `.ccs/setup` is running, and after it has failed. */
  setup?: Setup | null;
}

/** An executable script in a repository's main checkout. */
export interface Script {
  path: string;
  text: string;
  /** It stands for this name with this text. */
  digest: string;
  approved: boolean;
}

export interface Scripts {
  repo: string;
  scripts: Array<Script>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** The message is in the conversation. */
export interface Sent {
  slug: string;
  sessionId: string;
  /** Whether the session was resumed for it. */
  woke: boolean;
  /** What the turn left the session as: `idle`, `shell`, `waiting`, or `stopped` after `/exit`. */
  status?: Status;
  /** The model's last words in the turn; null if a person is needed first. */
  reply?: string | null;
  /** What a person is needed for. */
  waitingFor?: string | null;
  /** What it asks, if anything. */
  asks?: Asks | null;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Setting {
  value: string;
  source: Source;
}

/** A session as it was when it ceased to work. */
export interface Settled {
  slug: string;
  sessionId: string | null;
  /** As in `ls`. */
  status: Status;
  outcome: TurnOutcome;
  /** What a person is needed for. */
  waitingFor: string | null;
  /** What went wrong. */
  error: string | null;
  /** What it asks, if anything. */
  asks: Asks | null;
}

/** How a worktree's `.ccs/setup` is getting on. */
export interface Setup {
  state: SetupState;
  /** The last line in the pane; empty after a failure. */
  line: string;
}

export type SetupState =
  | "running"
  | "failed"
  /** It has left the cursor after what looks like a question. */
  | "asking";

export type Source =
  | "env"
  | "config"
  | "default";

/** What a session is doing. A later Claude Code may add words, which count as working. */
export type Status =
  | "idle"
  | "busy"
  | "waiting"
  | "shell"
  | "running"
  | "starting"
  | "asleep"
  | "stopped"
  | "ended"
  | (string & {});

export interface Subscribed {
  subscription: number;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Tokens {
  /** Input that was neither read from the cache nor written to it. */
  input: number;
  output: number;
  cacheWrite: number;
  cacheRead: number;
  /** Dollars, as Claude Code reckoned them on leaving each conversation. Null unless it did so for all. */
  costUsd: number | null;
}

export interface Trusted {
  path: string;
  /** False if it was trusted before the call. */
  changed: boolean;
  /** The repository's `.ccs/setup` and `.ccs/teardown`, where this call has approved them. */
  approved: Array<string>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** A message and what came of it. */
export interface Turn {
  /** With any message that joined the turn while it ran. */
  prompt: string;
  /**
   * Where the message came from: `human`, `shell`, `task-notification`, `scheduled`, `peer` or a later
   * word.
   */
  origin: string;
  /** When it came, in epoch seconds. */
  requestedAt: number | null;
  /** The model's last words so far. */
  reply: string | null;
  outcome: TurnOutcome;
  /** The API's error, if the turn failed. */
  error: string | null;
}

/** What became of a turn. */
export type TurnOutcome =
  | "done"
  | "failed"
  /** It is still running. `wait` says so only when it times out. */
  | "working"
  /** It needs a person. */
  | "waiting"
  /** It was cut short, as by Escape. */
  | "interrupted"
  /** One of the user's hooks turned the message away. */
  | "not-delivered"
  /** claude has exited, or the session is gone. */
  | "stopped";

export interface Usage {
  /** Days in their order, and anything else with the most tokens first. */
  rows: Array<UsageRow>;
  total: Tokens;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface UsageRow {
  /**
   * The session's latest conversation, the repository's path, the day as `2027-01-31`, the model, or the
   * label's value. Null for what has none.
   */
  key: string | null;
  /** Null unless the rows are sessions. */
  session: UsageSession | null;
  /** Input that was neither read from the cache nor written to it. */
  input: number;
  output: number;
  cacheWrite: number;
  cacheRead: number;
  /** Dollars, as Claude Code reckoned them on leaving each conversation. Null unless it did so for all. */
  costUsd: number | null;
}

export interface UsageSession {
  /** Null if ccs did not start it. */
  slug: string | null;
  path: string | null;
  labels: Record<string, string>;
  /** Its conversations, oldest first. Each `/clear` begins one. */
  sessionIds: Array<string>;
}

export interface Waited {
  /** In the order asked for. With `any`, those that still work are left out, except at a timeout. */
  sessions: Array<Settled>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

/** Every session. */
export interface WatchEventSnapshot {
  event: "snapshot";
  subscription: number;
  sessions: Array<Row>;
}

/** A session that is new to the subscription. */
export interface WatchEventAdded {
  event: "added";
  subscription: number;
  session: Row;
}

/** A session as it is now. */
export interface WatchEventChanged {
  event: "changed";
  subscription: number;
  session: Row;
}

/** A session as it last was. Unless it has `ended`, it has only lost the labels that were asked for. */
export interface WatchEventRemoved {
  event: "removed";
  subscription: number;
  session: Row;
  ended: boolean;
}

/** Why the sessions cannot be listed. A snapshot follows once they can. */
export interface WatchEventError {
  event: "error";
  subscription: number;
  message: string;
}

/** The parameters of a `watch.event` notification. */
export type WatchEvent = WatchEventSnapshot | WatchEventAdded | WatchEventChanged | WatchEventRemoved | WatchEventError;

/** A linked git worktree. */
export interface Worktree {
  /** The main checkout, or the top of a bare repository. */
  repo: string;
  branch: string;
}

/** The parameters of `hello`. */
export interface HelloParams {
  /** The absolute directory that relative paths start from. */
  cwd?: string | null | undefined;
  /** The caller's whole environment. One without `HOME` is laid over the server's own. */
  env?: Record<string, string> | null | undefined;
  /** The caller's version of ccs. The server warns if its own differs. */
  version?: string | null | undefined;
  /** Send `progress` notifications during long calls. */
  progress?: boolean | undefined;
  /** A model makes the calls, so `new` gives it no more than it gives a session. It cannot be taken back. */
  agent?: boolean | undefined;
  /** The caller's umask, which new sessions get. On Linux, the server finds it by itself. */
  umask?: number | null | undefined;
  /**
   * Keep the directory, environment and umask of the connection's earlier `hello`, such as that of `ccs
   * rpc`.
   */
  keep?: boolean | undefined;
}

/** The parameters of `new`. */
export interface NewParams {
  /** A path, a ghq repository or `repo@branch`. */
  target?: string | null | undefined;
  /** Use a fresh scratch directory in place of a target. */
  tmp?: boolean | undefined;
  /** Where a new branch starts. The default is the main checkout's HEAD. */
  base?: string | null | undefined;
  /** The first message. */
  prompt?: string | null | undefined;
  /** The conversation's id, a UUID. If it has a transcript in that directory, it is resumed. */
  sessionId?: string | null | undefined;
  labels?: Record<string, string> | undefined;
  /** Passed to claude as `--model`. */
  model?: string | null | undefined;
  /** `plan`, `acceptEdits`, `manual`, `auto`, `dontAsk` or `bypassPermissions`. */
  permissionMode?: string | null | undefined;
  /** `low`, `medium`, `high`, `xhigh` or `max`. */
  effort?: string | null | undefined;
  /** More arguments for claude. */
  args?: Array<string> | undefined;
  /** Variables, on top of the caller's own and the profile's. */
  env?: Record<string, string> | undefined;
  /** The name of a file in the config's `profiles` directory. */
  profile?: string | null | undefined;
  /** Never put this session to sleep. */
  keepAwake?: boolean | undefined;
  /** Return as soon as a `.ccs/setup` is running, with `running` false. */
  leaveSetup?: boolean | undefined;
}

/** The parameters of `fork`. */
export interface ForkParams {
  /** The session to copy. */
  slug: string;
  /** A new branch, whose worktree gets that session's commit and uncommitted work. */
  branch?: string | null | undefined;
  /** Use a fresh scratch directory in place of a branch. */
  tmp?: boolean | undefined;
  /** The first message. */
  prompt?: string | null | undefined;
  /** Laid over the labels of the session that is copied. */
  labels?: Record<string, string> | undefined;
  /** Return as soon as a `.ccs/setup` is running, with `running` false. */
  leaveSetup?: boolean | undefined;
}

/** The parameters of `ls`. */
export interface LsParams {
  /** Add memory, the last request, the title and what the session asks. */
  long?: boolean | undefined;
  /** Add the MCP servers that failed. */
  mcp?: boolean | undefined;
  /** Keep only the sessions that have all of these labels. */
  labels?: Record<string, string> | undefined;
  /** Add how each session's checkout stands against its base. */
  git?: boolean | undefined;
}

/** The parameters of `agents`. */
export interface AgentsParams {
  /** Add memory, the last request, the title and what the session asks. */
  long?: boolean | undefined;
  /** Add the MCP servers that failed. */
  mcp?: boolean | undefined;
  /** Keep only the sessions that have all of these labels. */
  labels?: Record<string, string> | undefined;
}

/** The parameters of `resolve`. */
export interface ResolveParams {
  /** A path, a ghq repository or `repo@branch`. */
  target?: string | null | undefined;
  /** Draw a scratch directory in place of a target. */
  tmp?: boolean | undefined;
  /** Also tell whether Claude Code would ask for trust there. */
  trust?: boolean | undefined;
}

/** The parameters of `trust`. */
export interface TrustParams {
  /** A path, a ghq repository or `repo@branch`. */
  target: string;
  /** Trust the directory alone, and approve no script. */
  leaveScripts?: boolean | undefined;
}

/** The parameters of `scripts.list`. */
export interface ScriptsListParams {
  /** A path, a ghq repository or `repo@branch`. */
  target?: string | null | undefined;
  /** A session in the repository, in place of a target. */
  slug?: string | null | undefined;
}

/** The parameters of `scripts.approve`. */
export interface ScriptsApproveParams {
  /** The repository. */
  repo: string;
  /** The `digest` of each. If one has changed since, none is approved. */
  digests: Array<string>;
}

/** The parameters of `attach`. */
export interface AttachParams {
  /** The session: its slug, its directory or `repo@branch`. */
  slug: string;
}

/** The parameters of `kill`. */
export interface KillParams {
  slug?: string | null | undefined;
  /** End the session that the caller runs in, just after the reply. */
  self?: boolean | undefined;
  /** End it even if it is working, holds unsent text, has a program in a pane, or is the caller's own. */
  force?: boolean | undefined;
}

/** The parameters of `send`. */
export interface SendParams {
  slug: string;
  /** At most 128,000 bytes. */
  text: string;
  /** Let Claude Code run a `/command`, `!command` or `exit`. */
  command?: boolean | undefined;
  /** Also wait for the reply to this message. */
  wait?: boolean | undefined;
  /**
   * A key of up to 200 bytes. For a week, a repeat with the same key is not typed again, and gives the
   * first one's result. The same key with another text is refused.
   */
  id?: string | null | undefined;
  /** The limit on all waiting together; 10 minutes by default. */
  timeoutMs?: number | null | undefined;
}

/** The parameters of `interrupt`. */
export interface InterruptParams {
  slug: string;
}

/** The parameters of `wait`. */
export interface WaitParams {
  /** Each by its slug, its directory or `repo@branch`. */
  slugs?: Array<string> | undefined;
  /** Also wait for the sessions that have all of these labels when the call begins. */
  labels?: Record<string, string> | undefined;
  /** Return as soon as one has. A session that is not there then counts as stopped. */
  any?: boolean | undefined;
  /** No limit by default. */
  timeoutMs?: number | null | undefined;
}

/** The parameters of `read`. */
export interface ReadParams {
  /** The session: its slug, its directory or `repo@branch`. It may have ended. */
  slug: string;
  /** How many; 1 by default. */
  turns?: number | null | undefined;
  /** Give what claude's pane shows instead. */
  screen?: boolean | undefined;
  /** Leave the session `unseen`, as a preview should. */
  peek?: boolean | undefined;
}

/** The parameters of `follow`. */
export interface FollowParams {
  /** The session: its slug, its directory or `repo@branch`. It may have ended. */
  slug: string;
  /** Go on after the event that had this cursor. */
  cursor?: string | null | undefined;
  /** Without a cursor: how many turns back to begin. It is 1 by default, and 0 gives only what is new. */
  turns?: number | null | undefined;
}

/** The parameters of `answer`. */
export interface AnswerParams {
  /** The session: its slug, its directory or `repo@branch`. */
  slug: string;
  /** The `id` in the session's `asks`. */
  id: string;
  /** Allow a tool call, or approve a plan. */
  allow?: boolean | undefined;
  /** With `allow`: also grant what `asks.always` says. */
  always?: boolean | undefined;
  /** Refuse a request of any kind. The turn goes on. */
  deny?: boolean | undefined;
  /** With `deny`: what the model is told. */
  message?: string | null | undefined;
  /**
   * One answer for each question, in order: an option's label, several joined by `, `, or any other
   * text.
   */
  choose?: Array<string> | undefined;
}

/** The parameters of `label`. */
export interface LabelParams {
  /** The session: its slug, its directory or `repo@branch`. */
  slug: string;
  /** The labels to set. */
  labels?: Record<string, string> | undefined;
  /** The keys to remove. */
  remove?: Array<string> | undefined;
}

/** The parameters of `watch`. */
export interface WatchParams {
  /** Add memory, the last request, the title and what the session asks. */
  long?: boolean | undefined;
  /** Add the MCP servers that failed. */
  mcp?: boolean | undefined;
  /** Keep only the sessions that have all of these labels. */
  labels?: Record<string, string> | undefined;
}

/** The parameters of `unwatch`. */
export interface UnwatchParams {
  subscription: number;
}

/** The parameters of `reap.plan`. */
export interface ReapPlanParams {
  /** The limit, in place of `CCS_ENGINE_IDLE_KILL_MS`. With 0, nothing is reaped. */
  idleMs?: number | null | undefined;
}

/** The parameters of `reap.apply`. */
export interface ReapApplyParams {
  /** Any of a plan's items. Those that it keeps are passed over. */
  items: Array<ReapItem>;
}

/** The parameters of `restore.plan`. */
export interface RestorePlanParams {
  /**
   * Slugs or targets, taken whatever their age and even if they were dismissed. Without any, ccs
   * searches.
   */
  names?: Array<string> | undefined;
  /** Also take what is older than `CCS_RESTORE_MAX_AGE`, or was closed in the app. */
  all?: boolean | undefined;
  /** Take only what was running or asleep when the machine or the tmux server went down. */
  last?: boolean | undefined;
  /** Take only what changed within this many milliseconds. */
  sinceMs?: number | null | undefined;
  /** The conversation to take for the one name. */
  sessionId?: string | null | undefined;
}

/** The parameters of `restore.apply`. */
export interface RestoreApplyParams {
  /** Any of a plan's `ready` items. */
  items: Array<RestoreItem>;
  /** Items that the user has finished with. Later plans leave them out, unless they are named. */
  dismiss?: Array<RestoreItem> | undefined;
}

/** The parameters of `restore.list`. */
export interface RestoreListParams {
  /**
   * Slugs or targets, taken whatever their age and even if they were dismissed. Without any, ccs
   * searches.
   */
  names?: Array<string> | undefined;
  /** Also take what is older than `CCS_RESTORE_MAX_AGE`, or was closed in the app. */
  all?: boolean | undefined;
  /** Take only what was running or asleep when the machine or the tmux server went down. */
  last?: boolean | undefined;
  /** Take only what changed within this many milliseconds. */
  sinceMs?: number | null | undefined;
  /** The conversation to take for the one name. */
  sessionId?: string | null | undefined;
}

/** The parameters of `history`. */
export interface HistoryParams {
  /**
   * Words or phrases that must all occur, in any letter case, in what the user or the model said or in
   * the title. Without any, the latest conversations are listed.
   */
  words?: Array<string> | undefined;
  /** Keep only those in or below this directory: a slug, a path, a ghq repository or `repo@branch`. */
  within?: string | null | undefined;
  /** Keep only those that changed within this many milliseconds. */
  sinceMs?: number | null | undefined;
  /** The most to return; 20 by default, and 0 for all. */
  limit?: number | null | undefined;
}

/** The parameters of `usage`. */
export interface UsageParams {
  /** Sessions, running or ended: slugs, targets or conversation ids. Without any, all that ccs started. */
  names?: Array<string> | undefined;
  /** Keep only the sessions that have all of these labels. */
  labels?: Record<string, string> | undefined;
  /** Count only the messages of the last so many milliseconds. */
  sinceMs?: number | null | undefined;
  /** Also take the conversations that ccs did not start. */
  all?: boolean | undefined;
  /** What a row stands for: `session` (the default), `repo`, `day`, `model` or `label=KEY`. */
  by?: string | null | undefined;
}

/** The parameters of `adopt`. */
export interface AdoptParams {
  /** Where it runs: a path, a ghq repository or `repo@branch`. */
  target: string;
  /** Which one, if several run there. */
  pid?: number | null | undefined;
  /** Take it even while it is working, which cuts its turn short. */
  force?: boolean | undefined;
}

/** The parameters of `diff`. */
export interface DiffParams {
  /** A slug, a path or `repo@branch`. It need not have a session. */
  name: string;
  /** Give git's summary in place of the patch. */
  stat?: boolean | undefined;
  /** Colour the text as git would at a terminal. */
  colour?: boolean | undefined;
  /** The width of the summary; 80 by default. */
  columns?: number | null | undefined;
}

/** The parameters of `merge.plan`. */
export interface MergePlanParams {
  /** A slug, a path or `repo@branch`. It need not have a session. */
  name: string;
  /** The local branch to merge into. The default is the one that ccs started the branch from. */
  into?: string | null | undefined;
  /** Make one commit of it all. */
  squash?: boolean | undefined;
}

/** The parameters of `merge.apply`. */
export interface MergeApplyParams {
  /** As in `merge.plan`. */
  name: string;
  /**
   * The plan's `worktree.head`. If the branch has moved since, it fails with `branch-moved`. The word
   * `HEAD` takes the branch wherever it is.
   */
  head: string;
  /** As in `merge.plan`. */
  into?: string | null | undefined;
  squash?: boolean | undefined;
  /** The message of the commit that the merge makes. */
  message?: string | null | undefined;
}

/** The parameters of `discard.plan`. */
export interface DiscardPlanParams {
  /** A slug, a path or `repo@branch`. It need not have a session. */
  name: string;
}

/** The parameters of `discard.apply`. */
export interface DiscardApplyParams {
  /** As in `discard.plan`. */
  name: string;
  /**
   * The plan's `worktree.head`. If it is given and the branch has moved since, it fails with
   * `branch-moved`.
   */
  head?: string | null | undefined;
}

/** The parameters of `discard.undo`. */
export interface DiscardUndoParams {
  /** The name that `discard.apply` gave, which `gc.plan` also lists. */
  name: string;
}

/** The parameters of `gc.plan`. */
export interface GcPlanParams {
  /** Only these: each a slug, a path or `repo@branch`, or the name that `discard` saved something under. */
  names?: Array<string> | undefined;
}

/** The parameters of `gc.apply`. */
export interface GcApplyParams {
  /** Any of a plan's items. Those that it keeps are passed over. */
  items: Array<GcItem>;
}

/** The parameters of `promote`. */
export interface PromoteParams {
  /** The scratch session, such as `tmp-1a2b3c4d`. */
  slug: string;
  /** Where its directory goes: a path that does not exist yet, on the same file system. */
  directory?: string | null | undefined;
  /** In place of a directory: it goes to `local/<user>/<name>` under ghq's root, as a git repository. */
  name?: string | null | undefined;
}

/** The parameters of `hub.status`. */
export type HubStatusParams = Record<string, never>;

/** The parameters of `hub.up`. */
export interface HubUpParams {
  /** End a pause, and start a hub that was given up on. */
  force?: boolean | undefined;
}

/** The parameters of `hub.restart`. */
export interface HubRestartParams {
  /** Go on with the same conversation. */
  resume?: boolean | undefined;
  /** End it although its input box holds unsent text. */
  force?: boolean | undefined;
}

/** The parameters of `hub.down`. */
export interface HubDownParams {
  /** End it although its input box holds unsent text. */
  force?: boolean | undefined;
}

/** The parameters of `hub.attach`. */
export type HubAttachParams = Record<string, never>;

/** The parameters of `config`. */
export type ConfigParams = Record<string, never>;

/** The parameters of `doctor`. */
export type DoctorParams = Record<string, never>;

/** The parameters of `hook`. */
export interface HookParams {
  event: HookEvent;
  sessionId: string;
}

/** The parameters of `rpc.discover`. */
export type RpcDiscoverParams = Record<string, never>;

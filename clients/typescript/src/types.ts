// Generated from docs/openrpc.json by `python3 clients/generate`. Do not edit.

export interface Attachment {
  slug: string;
  /** The program and its arguments, to be run at the caller's terminal. */
  command: Array<string>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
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
  /** The turn ended in an error from the API. */
  | "api-error"
  /** The turn was interrupted before it had a reply. */
  | "interrupted"
  /** claude exited. */
  | "stopped"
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
  /** The server could not be reached, or went away during the call. */
  | "server"
  /** A fault in ccs. */
  | "internal"
  /** Anything else. */
  | "fail";

/** An item as it was last judged, and what became of it. */
export interface Collected {
  /** `session:<slug>`, `scratch:<path>` or `worktree:<path>`. */
  id: string;
  kind: GcKind;
  action: GcAction;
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
  /** When a scratch directory was made, from its mark. */
  issuedAt: string | null;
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

export type GcAction =
  | "remove"
  | "keep";

export interface GcItem {
  /** `session:<slug>`, `scratch:<path>` or `worktree:<path>`. */
  id: string;
  kind: GcKind;
  action: GcAction;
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
  /** When a scratch directory was made, from its mark. */
  issuedAt: string | null;
}

export type GcKind =
  | "session"
  | "scratch"
  | "worktree";

export interface GcPlan {
  /** Sessions, then scratch directories, then worktrees, which is also the order of an apply. */
  items: Array<GcItem>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface GcReport {
  items: Array<Collected>;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Greeting {
  /** The server's version. */
  version: string;
  /** The server's process id. */
  pid: number;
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

/** What became of a plan's item. */
export type Outcome =
  | "done"
  | "failed"
  /** It changed since the plan, or the plan kept it. */
  | "kept";

/** The parameters of a `progress` notification. */
export interface Progress {
  /** What the server is doing, for a person to read. */
  message: string;
}

export interface Reading {
  slug: string;
  sessionId: string | null;
  /** As in `ls`. */
  status: string;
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
  /** It was asleep, and comes back so. */
  asleep: boolean;
  /** It had been closed in the app when the plan was made. */
  closed: boolean;
  /** It was asked for by name, so it is taken even if it was dismissed. */
  named: boolean;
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
}

/** One session. */
export interface Row {
  /** Null for a claude that ccs does not manage. */
  slug: string | null;
  /**
   * Claude Code's (`idle`, `busy`, `waiting`, `shell`, or a later word), or `running`, `starting`,
   * `asleep` or `stopped`.
   */
  status: string;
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
  /** The conversation's title; empty if it has none. */
  title?: string;
  /** With `mcp`: the MCP servers that failed. */
  failed?: Array<string> | null;
}

/** The message is in the conversation. */
export interface Sent {
  slug: string;
  sessionId: string;
  /** Whether this call resumed the session. */
  woke: boolean;
  /** What the turn left the session as: `idle`, `shell`, `waiting`, or `stopped` after `/exit`. */
  status?: string;
  /** The model's last words in the turn; null if a person is needed first. */
  reply?: string | null;
  /** What a person is needed for. */
  waitingFor?: string | null;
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
  status: string;
  outcome: TurnOutcome;
  /** What a person is needed for. */
  waitingFor: string | null;
  /** What went wrong. */
  error: string | null;
}

export type Source =
  | "env"
  | "config"
  | "default";

export interface Subscribed {
  subscription: number;
  /** What the user should be told besides the result. */
  warnings?: Array<string>;
}

export interface Trusted {
  path: string;
  /** False if it was trusted before the call. */
  changed: boolean;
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
  /** It is still running. Only `read` says so. */
  | "working"
  /** It needs a person. */
  | "waiting"
  /** It was cut short, as by Escape. */
  | "interrupted"
  /** claude has exited, or the session is gone. */
  | "stopped";

export interface Waited {
  /** In the order asked for. With `any`, those that still work are left out. */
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

/** A session as it last was. */
export interface WatchEventRemoved {
  event: "removed";
  subscription: number;
  session: Row;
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
  /** The main checkout. */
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
  /** Never put this session to sleep. */
  keepAwake?: boolean | undefined;
}

/** The parameters of `ls`. */
export interface LsParams {
  /** Add memory, the last request and the title. */
  long?: boolean | undefined;
  /** Add the MCP servers that failed. */
  mcp?: boolean | undefined;
  /** Keep only the sessions that have all of these labels. */
  labels?: Record<string, string> | undefined;
}

/** The parameters of `agents`. */
export interface AgentsParams {
  /** Add memory, the last request and the title. */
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
}

/** The parameters of `trust`. */
export interface TrustParams {
  /** A path, a ghq repository or `repo@branch`. */
  target: string;
}

/** The parameters of `attach`. */
export interface AttachParams {
  slug: string;
}

/** The parameters of `kill`. */
export interface KillParams {
  slug?: string | null | undefined;
  /** End the session that the caller runs in, just after the reply. */
  self?: boolean | undefined;
  /** End it although it is working, is the caller's own, or has uncommitted changes. */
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
  /** The limit on all waiting together; 10 minutes by default. */
  timeoutMs?: number | null | undefined;
}

/** The parameters of `wait`. */
export interface WaitParams {
  slugs: Array<string>;
  /** Return as soon as one has. */
  any?: boolean | undefined;
  /** No limit by default. */
  timeoutMs?: number | null | undefined;
}

/** The parameters of `read`. */
export interface ReadParams {
  slug: string;
  /** How many; 1 by default. */
  turns?: number | null | undefined;
  /** Give what claude's pane shows instead. */
  screen?: boolean | undefined;
}

/** The parameters of `watch`. */
export interface WatchParams {
  /** Add memory, the last request and the title. */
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

/** The parameters of `adopt`. */
export interface AdoptParams {
  /** Where it runs: a path, a ghq repository or `repo@branch`. */
  target: string;
  /** Which one, if several run there. */
  pid?: number | null | undefined;
  /** Take it even while it is working, which cuts its turn short. */
  force?: boolean | undefined;
}

/** The parameters of `gc.plan`. */
export type GcPlanParams = Record<string, never>;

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
  directory: string;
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
}

/** The parameters of `hub.down`. */
export type HubDownParams = Record<string, never>;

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

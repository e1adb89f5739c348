// Generated from docs/openrpc.json by `python3 clients/generate`. Do not edit.

import type * as types from "./types.js";

export const MAX_LINE_BYTES = 1048576;

export interface CallOptions {
  /** Stops waiting for the call. A change that has begun still runs to its end. */
  signal?: AbortSignal | undefined;
}

export abstract class Methods {
  abstract call(method: string, params?: object, options?: CallOptions): Promise<unknown>;

  protected abstract subscribe(method: string, params: object, options?: CallOptions): AsyncGenerator;

  /**
   * Yields each step of a session as it is written, up to `gone`. To go on later, give the last
   * `cursor`.
   */
  follow = (params: types.FollowParams, options?: CallOptions): AsyncGenerator<types.FollowEvent, void> =>
    this.subscribe("follow", params, options) as AsyncGenerator<types.FollowEvent, void>;

  /**
   * Yields a snapshot of the sessions, and then each change. Watching again starts with a fresh
   * snapshot.
   */
  watch = (params: types.WatchParams = {}, options?: CallOptions): AsyncGenerator<types.WatchEvent, void> =>
    this.subscribe("watch", params, options) as AsyncGenerator<types.WatchEvent, void>;

  /** Starts a session, or returns the one that the directory already has. */
  new = (params: types.NewParams = {}, options?: CallOptions): Promise<types.Launched> =>
    this.call("new", params, options) as Promise<types.Launched>;

  /**
   * Starts a session with a copy of another's conversation and options. The other is untouched, and may
   * be busy.
   */
  fork = (params: types.ForkParams, options?: CallOptions): Promise<types.Launched> =>
    this.call("fork", params, options) as Promise<types.Launched>;

  /** Lists the sessions that ccs manages, by slug. */
  ls = (params: types.LsParams = {}, options?: CallOptions): Promise<types.Listing> =>
    this.call("ls", params, options) as Promise<types.Listing>;

  /** Lists the sessions that ccs manages, and then every other running Claude Code, by path. */
  agents = (params: types.AgentsParams = {}, options?: CallOptions): Promise<types.AgentListing> =>
    this.call("agents", params, options) as Promise<types.AgentListing>;

  /** Tells which slug and directory a target stands for, and creates nothing. */
  resolve = (params: types.ResolveParams = {}, options?: CallOptions): Promise<types.Resolved> =>
    this.call("resolve", params, options) as Promise<types.Resolved>;

  /**
   * Records the user's consent for Claude Code to work in a directory, and for a repository's scripts to
   * run.
   */
  trust = (params: types.TrustParams, options?: CallOptions): Promise<types.Trusted> =>
    this.call("trust", params, options) as Promise<types.Trusted>;

  /** Wakes the session if it is asleep, and returns the tmux command that shows it. */
  attach = (params: types.AttachParams, options?: CallOptions): Promise<types.Attachment> =>
    this.call("attach", params, options) as Promise<types.Attachment>;

  /** Ends a session and dismisses its conversation. No file is deleted. */
  kill = (params: types.KillParams = {}, options?: CallOptions): Promise<types.Killed> =>
    this.call("kill", params, options) as Promise<types.Killed>;

  /**
   * Puts one message into a session as the user's own words, waking the session if need be and waiting
   * for a running turn to end. Messages to one session arrive in the order in which the server got them.
   */
  send = (params: types.SendParams, options?: CallOptions): Promise<types.Sent> =>
    this.call("send", params, options) as Promise<types.Sent>;

  /**
   * Ends a session's turn as Escape does, or closes a menu that a command opened. Between turns it does
   * nothing, and it wakes nothing.
   */
  interrupt = (params: types.InterruptParams, options?: CallOptions): Promise<types.Interrupted> =>
    this.call("interrupt", params, options) as Promise<types.Interrupted>;

  /** Waits until sessions have finished their turns, need a person or have stopped. */
  wait = (params: types.WaitParams = {}, options?: CallOptions): Promise<types.Waited> =>
    this.call("wait", params, options) as Promise<types.Waited>;

  /** Gives the last turns of a session's conversation, or its screen. It wakes nothing. */
  read = (params: types.ReadParams, options?: CallOptions): Promise<types.Reading> =>
    this.call("read", params, options) as Promise<types.Reading>;

  /**
   * Decides one request of a session, as its user would in the dialog. Give one of `allow`, `deny` and
   * `choose`.
   */
  answer = (params: types.AnswerParams, options?: CallOptions): Promise<types.Answered> =>
    this.call("answer", params, options) as Promise<types.Answered>;

  /** Sets and removes labels of a session in any state, and leaves its others. It wakes nothing. */
  label = (params: types.LabelParams, options?: CallOptions): Promise<types.Labelled> =>
    this.call("label", params, options) as Promise<types.Labelled>;

  /** Finds past and present conversations by what was said in them, whoever started them. */
  history = (params: types.HistoryParams = {}, options?: CallOptions): Promise<types.History> =>
    this.call("history", params, options) as Promise<types.History>;

  /** Adds up the tokens that sessions have used, with their subagents, counting each message once. */
  usage = (params: types.UsageParams = {}, options?: CallOptions): Promise<types.Usage> =>
    this.call("usage", params, options) as Promise<types.Usage>;

  /** Ends a claude that runs outside ccs, and resumes its conversation in a session. */
  adopt = (params: types.AdoptParams, options?: CallOptions): Promise<types.Launched> =>
    this.call("adopt", params, options) as Promise<types.Launched>;

  /** Shows all that a checkout has done since its branch left its base: commits, edits and new files. */
  diff = (params: types.DiffParams, options?: CallOptions): Promise<types.Diff> =>
    this.call("diff", params, options) as Promise<types.Diff>;

  /** Makes a scratch session permanent: moves its directory, and resumes its conversation there. */
  promote = (params: types.PromoteParams, options?: CallOptions): Promise<types.Launched> =>
    this.call("promote", params, options) as Promise<types.Launched>;

  /** Lists every setting with its value and where that came from. */
  config = (params: types.ConfigParams = {}, options?: CallOptions): Promise<types.Config> =>
    this.call("config", params, options) as Promise<types.Config>;

  /** Checks what ccs depends on, and changes nothing. */
  doctor = (params: types.DoctorParams = {}, options?: CallOptions): Promise<types.Diagnosis> =>
    this.call("doctor", params, options) as Promise<types.Diagnosis>;

  /** Notes that the caller's session changed its conversation or exited. Claude Code's hooks call it. */
  hook = (params: types.HookParams, options?: CallOptions): Promise<types.Done> =>
    this.call("hook", params, options) as Promise<types.Done>;

  readonly scripts = {
    /** Shows a repository's `.ccs/setup` and `.ccs/teardown`, and whether each may run. */
    list: (params: types.ScriptsListParams = {}, options?: CallOptions): Promise<types.Scripts> =>
      this.call("scripts.list", params, options) as Promise<types.Scripts>,
    /** Lets scripts run that the user has read. An agent is refused. */
    approve: (params: types.ScriptsApproveParams, options?: CallOptions): Promise<types.Scripts> =>
      this.call("scripts.approve", params, options) as Promise<types.Scripts>,
  };

  readonly reap = {
    /** Tells which sessions have been idle long enough to be put to sleep. */
    plan: (params: types.ReapPlanParams = {}, options?: CallOptions): Promise<types.ReapPlan> =>
      this.call("reap.plan", params, options) as Promise<types.ReapPlan>,
    /** Puts the planned sessions to sleep, looking at each again first. */
    apply: (params: types.ReapApplyParams, options?: CallOptions): Promise<types.ReapReport> =>
      this.call("reap.apply", params, options) as Promise<types.ReapReport>,
  };

  readonly restore = {
    /** Tells which conversations can be brought back. It changes nothing. */
    plan: (params: types.RestorePlanParams = {}, options?: CallOptions): Promise<types.RestorePlan> =>
      this.call("restore.plan", params, options) as Promise<types.RestorePlan>,
    /** Brings the planned conversations back, all at once, looking at each again first. */
    apply: (params: types.RestoreApplyParams, options?: CallOptions): Promise<types.RestoreReport> =>
      this.call("restore.apply", params, options) as Promise<types.RestoreReport>,
    /** Lists every conversation of the directories that `restore.plan` would consider. */
    list: (params: types.RestoreListParams = {}, options?: CallOptions): Promise<types.RestoreList> =>
      this.call("restore.list", params, options) as Promise<types.RestoreList>,
  };

  readonly merge = {
    /** Tells what merging a worktree's branch into its base would do, or fails with what stands in the way. */
    plan: (params: types.MergePlanParams, options?: CallOptions): Promise<types.MergePlan> =>
      this.call("merge.plan", params, options) as Promise<types.MergePlan>,
    /** Merges, ends the session and removes the worktree, judging all afresh. It never fetches or pushes. */
    apply: (params: types.MergeApplyParams, options?: CallOptions): Promise<types.Merged> =>
      this.call("merge.apply", params, options) as Promise<types.Merged>,
  };

  readonly discard = {
    /** Tells what discarding a worktree would do, or fails with what cannot be saved. */
    plan: (params: types.DiscardPlanParams, options?: CallOptions): Promise<types.DiscardPlan> =>
      this.call("discard.plan", params, options) as Promise<types.DiscardPlan>,
    /** Ends the session, saves the work and removes the worktree, judging all afresh. */
    apply: (params: types.DiscardApplyParams, options?: CallOptions): Promise<types.DiscardReport> =>
      this.call("discard.apply", params, options) as Promise<types.DiscardReport>,
    /** Brings a discarded worktree back as it was, with its branch. It starts no session. */
    undo: (params: types.DiscardUndoParams, options?: CallOptions): Promise<types.DiscardUndone> =>
      this.call("discard.undo", params, options) as Promise<types.DiscardUndone>,
  };

  readonly gc = {
    /**
     * Tells which stopped sessions, scratch directories and worktrees are finished, and why the rest are
     * kept.
     */
    plan: (params: types.GcPlanParams = {}, options?: CallOptions): Promise<types.GcPlan> =>
      this.call("gc.plan", params, options) as Promise<types.GcPlan>,
    /** Removes the planned items, judging each afresh first. Nothing that an item claims is taken on trust. */
    apply: (params: types.GcApplyParams, options?: CallOptions): Promise<types.GcReport> =>
      this.call("gc.apply", params, options) as Promise<types.GcReport>,
  };

  readonly hub = {
    /** Tells the hub's state, and changes nothing. */
    status: (params: types.HubStatusParams = {}, options?: CallOptions): Promise<types.HubStatus> =>
      this.call("hub.status", params, options) as Promise<types.HubStatus>,
    /** Starts the hub if it is not running, and leaves a healthy one alone. */
    up: (params: types.HubUpParams = {}, options?: CallOptions): Promise<types.HubUp> =>
      this.call("hub.up", params, options) as Promise<types.HubUp>,
    /** Ends the hub and starts it again, even in the middle of a turn. */
    restart: (params: types.HubRestartParams = {}, options?: CallOptions): Promise<types.HubUp> =>
      this.call("hub.restart", params, options) as Promise<types.HubUp>,
    /** Ends the hub, and keeps `hub.up` from starting it until it is forced. */
    down: (params: types.HubDownParams = {}, options?: CallOptions): Promise<types.HubDown> =>
      this.call("hub.down", params, options) as Promise<types.HubDown>,
    /** Returns the tmux command that shows the hub. */
    attach: (params: types.HubAttachParams = {}, options?: CallOptions): Promise<types.Attachment> =>
      this.call("hub.attach", params, options) as Promise<types.Attachment>,
  };

  readonly rpc = {
    /** Returns the OpenRPC document. */
    discover: (params: types.RpcDiscoverParams = {}, options?: CallOptions): Promise<Record<string, unknown>> =>
      this.call("rpc.discover", params, options) as Promise<Record<string, unknown>>,
  };
}

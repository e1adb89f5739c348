import type { Code, ErrorData } from "./types.js";

/** A call failed. */
export class CcsError extends Error {
  override name = "CcsError";
  /** The stable word for the cause. */
  readonly code: Code;
  /** The exit code that the CLI gives for it. */
  readonly exit: number;
  /** The next step. */
  readonly hint: string | null;
  /** The last lines of the pane, where they show the cause. */
  readonly screen: string | null;
  readonly warnings: string[];
  /** All that the server said, such as the `sessions` of a `wait` that timed out. */
  readonly data: ErrorData;

  constructor(cause: string, data: ErrorData) {
    super(data.hint ? `${cause}; ${data.hint}` : cause);
    this.code = data.code;
    this.exit = data.exit;
    this.hint = data.hint;
    this.screen = data.screen ?? null;
    this.warnings = data.warnings ?? [];
    this.data = data;
  }
}

/**
 * The server could not be reached, or went away. The call may have taken effect, and is not sent again.
 * The next call connects afresh.
 */
export class ConnectionError extends CcsError {
  override name = "ConnectionError";

  constructor(cause: string, hint: string) {
    super(cause, { code: "server", exit: 1, hint });
  }
}

export function lost(cause: string): ConnectionError {
  return new ConnectionError(cause, "the call may have taken effect, so look before you repeat it");
}

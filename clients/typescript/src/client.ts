import { resolve } from "node:path";

import { Connection } from "./connection.js";
import { CcsError, lost } from "./errors.js";
import type { Route } from "./link.js";
import { type CallOptions, Methods } from "./methods.js";

export interface ClientOptions {
  /** A command that speaks the protocol, such as `["ssh", host, "ccs", "rpc"]`. The default is `["ccs", "rpc"]`. */
  command?: readonly string[] | undefined;
  /** The path of a socket to use in place of a command. Nothing starts a server for it. */
  socket?: string | undefined;
  /** Where relative paths start. The default is the current directory, as it is now. */
  cwd?: string | undefined;
  /** The whole environment. The default is this process's, as it is now. */
  env?: Record<string, string | undefined> | undefined;
  /** How long a connection with nothing in flight is kept for the next call. The default is 1000. */
  lingerMs?: number | undefined;
}

/** Calls ccs. It connects when it has something to ask, and keeps neither the server nor Node alive otherwise. */
export class Client extends Methods {
  readonly #route: Route;
  readonly #lingerMs: number;
  readonly #connections = new Set<Connection>();
  readonly #closed = lost("the client was closed");
  #shared: Connection | undefined;
  #linger: NodeJS.Timeout | undefined;

  constructor({ command, socket, cwd = ".", env = process.env, lingerMs = 1000 }: ClientOptions = {}) {
    super();
    if (command && (socket !== undefined || !Array.isArray(command) || !command[0])) {
      const hint = 'give either a socket, or a list such as ["ssh", host, "ccs", "rpc"]';
      throw new CcsError("cannot use that command", { code: "usage", exit: 2, hint });
    }
    this.#route = {
      command: command ?? ["ccs", "rpc"],
      socket: socket === undefined ? undefined : resolve(socket),
      cwd: resolve(cwd),
      env: { ...env },
    };
    this.#lingerMs = lingerMs;
  }

  /** Calls any method by name, such as one that is newer than this package. */
  override async call(method: string, params: object = {}, { signal }: CallOptions = {}): Promise<unknown> {
    if (signal) {
      // The server stops waiting only when the connection ends, so a call that can be aborted has its own.
      const [connection, release] = this.#connectAlone(signal);
      return connection.call(method, params).finally(release);
    }
    const connection = this.#shared?.isUsable ? this.#shared : (this.#shared = this.#connect());
    clearTimeout(this.#linger);
    connection.hold(true);
    try {
      return await connection.call(method, params);
    } finally {
      if (connection.isIdle && connection === this.#shared) {
        connection.hold(false);
        clearTimeout(this.#linger);
        this.#linger = setTimeout(() => {
          connection.close();
        }, this.#lingerMs).unref();
      }
    }
  }

  /** It ends on `break` and on `close()`, and throws when `signal` aborts or the connection is lost. */
  protected override async *subscribe(method: string, params: object, { signal }: CallOptions = {}): AsyncGenerator {
    const [connection, release] = this.#connectAlone(signal);
    try {
      await connection.call(method, params);
      for (;;) {
        const event = (await connection.event()) as { event: string };
        signal?.throwIfAborted();
        if (connection.ending?.reason === this.#closed) return;
        yield event;
        if (event.event === "gone") return;
      }
    } catch (error) {
      if (error !== this.#closed) throw error;
    } finally {
      release();
    }
  }

  /** Ends every connection now. Calls in flight fail and subscriptions end. A later call connects again. */
  close(): void {
    for (const connection of this.#connections) connection.close(this.#closed);
  }

  #connect(): Connection {
    const connection: Connection = new Connection(this.#route, () => this.#connections.delete(connection));
    this.#connections.add(connection);
    return connection;
  }

  #connectAlone(signal: AbortSignal | undefined): [Connection, release: () => void] {
    signal?.throwIfAborted();
    const connection = this.#connect();
    const release = () => {
      signal?.removeEventListener("abort", release);
      connection.close(signal?.reason);
    };
    signal?.addEventListener("abort", release);
    return [connection, release];
  }
}

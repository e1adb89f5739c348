/** JSON-RPC on one link. A request is never sent twice. */

import { CcsError, ConnectionError } from "./errors.js";
import { type Link, open, type Route } from "./link.js";
import { MAX_LINE_BYTES } from "./methods.js";
import type { ErrorData } from "./types.js";

interface Message {
  jsonrpc?: string;
  id?: number | null;
  result?: unknown;
  error?: { message: string; data: ErrorData };
  method?: string;
  params?: unknown;
}

interface Waiter {
  resolve: (value: unknown) => void;
  reject: (reason: unknown) => void;
}

const NEWLINE = 10;
const HELLO_ID = 0;

export class Connection {
  /** Why the connection ended; undefined while it is open. */
  ending: { reason: unknown } | undefined;
  readonly #link: Link;
  readonly #onEnd: () => void;
  readonly #calls = new Map<number, Waiter>();
  readonly #events: unknown[] = [];
  #wakeListener: (() => void) | undefined;
  #partialLine: Buffer[] = [];
  #lastId = HELLO_ID;

  constructor(route: Route, onEnd: () => void) {
    this.#onEnd = onEnd;
    this.#link = open(route, (error) => {
      this.close(error);
    });
    this.#link.reader.on("data", (chunk: Buffer) => {
      this.#split(chunk);
    });
    if (route.socket !== undefined) {
      this.#link.writer.write(request(HELLO_ID, "hello", { cwd: route.cwd, env: route.env }));
    }
  }

  /** Whether a call can be sent. A command's output ends a moment before the reason is known. */
  get isUsable(): boolean {
    return !this.ending && this.#link.reader.readable;
  }

  get isIdle(): boolean {
    return this.#calls.size === 0;
  }

  hold(isHeld: boolean): void {
    if (!this.ending) this.#link.hold(isHeld);
  }

  call(method: string, params: object): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      const line = request(id, method, params);
      // The server's own refusal has no id, so it would not tell which call was too long.
      if (line.length > MAX_LINE_BYTES + 1) {
        const cause = `the call is longer than the limit of ${String(MAX_LINE_BYTES)} bytes`;
        throw new CcsError(cause, { code: "usage", exit: 2, hint: "send it in parts" });
      }
      this.#calls.set(id, { resolve, reject });
      this.#link.writer.write(line);
    });
  }

  /** The subscription's next event. */
  async event(): Promise<unknown> {
    while (this.#events.length === 0) {
      if (this.ending) throw this.ending.reason;
      this.#link.reader.resume();
      await new Promise<void>((resolve) => (this.#wakeListener = resolve));
    }
    return this.#events.shift();
  }

  /** Ends the link, and fails whatever waits on it with `reason`. */
  close(reason?: unknown): void {
    if (this.ending) return;
    this.ending = { reason };
    this.#link.close();
    for (const call of this.#calls.values()) call.reject(reason);
    this.#calls.clear();
    this.#wakeListener?.();
    this.#onEnd();
  }

  #split(chunk: Buffer): void {
    let start = 0;
    for (let end; !this.ending && (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const tail = chunk.subarray(start, end);
      const line = this.#partialLine.length ? Buffer.concat([...this.#partialLine, tail]) : tail;
      this.#partialLine = [];
      this.#receive(line.toString());
    }
    if (start < chunk.length) this.#partialLine.push(chunk.subarray(start));
  }

  #receive(line: string): void {
    const message = parse(line);
    if (!message) {
      const hint = "the command, and the shell that starts it, must print nothing else on stdout";
      this.close(new ConnectionError(`expected JSON-RPC, got ${JSON.stringify(line.slice(0, 200))}`, hint));
    } else if (message.method?.endsWith(".event")) {
      // What a slow listener has not asked for yet stays with the server, not in memory here.
      this.#link.reader.pause();
      this.#events.push(message.params);
      this.#wakeListener?.();
    } else if (typeof message.id === "number" && message.id !== HELLO_ID) {
      const call = this.#calls.get(message.id);
      this.#calls.delete(message.id);
      if (message.error) call?.reject(new CcsError(message.error.message, message.error.data));
      else call?.resolve(message.result);
    } else if (message.error) {
      this.close(new CcsError(message.error.message, message.error.data));
    }
  }
}

function request(id: number, method: string, params: object): Buffer {
  return Buffer.from(JSON.stringify({ jsonrpc: "2.0", id, method, params }) + "\n");
}

function parse(line: string): Message | undefined {
  try {
    const message = JSON.parse(line) as Message | null;
    return message?.jsonrpc === "2.0" ? message : undefined;
  } catch {
    return undefined;
  }
}

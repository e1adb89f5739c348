/** The two ways to reach a server: a command's stdin and stdout, or the socket. */

import { spawn } from "node:child_process";
import { statSync } from "node:fs";
import { connect, type Socket } from "node:net";

import { ConnectionError, lost } from "./errors.js";

export interface Route {
  command: readonly string[];
  socket: string | undefined;
  cwd: string;
  env: Record<string, string | undefined>;
}

export interface Link {
  reader: Socket;
  writer: Socket;
  /** Whether the link keeps Node running. */
  hold(isHeld: boolean): void;
  close(): void;
}

type OnEnd = (error: ConnectionError) => void;

const KEPT_STDERR = 2000;
/** How long to wait for a command to say why it ended. */
const LAST_WORDS_MS = 1000;
/** What `ccs rpc` says on stderr if the running server is of another version. */
const MISMATCH = /^ccs: this client is version .*(?=\n)/m;

const shownWarnings = new Set<string>();

function showMismatch(stderr: string): void {
  const warning = MISMATCH.exec(stderr)?.[0];
  if (warning === undefined || shownWarnings.has(warning)) return;
  shownWarnings.add(warning);
  process.emitWarning(warning, "CcsWarning");
}

export function open(route: Route, onEnd: OnEnd): Link {
  return route.socket === undefined ? run(route, onEnd) : dial(route.socket, onEnd);
}

function run({ command, cwd, env }: Route, onEnd: OnEnd): Link {
  const [program = "", ...args] = command;
  const child = spawn(program, args, { cwd, env });
  const name = `\`${command.join(" ")}\``;
  const [writer, reader, errors] = child.stdio as unknown as [Socket, Socket, Socket];
  let stderr = "";
  const end = () => {
    const status = child.signalCode ?? child.exitCode;
    const cause = `${name} ended${status === null ? "" : ` (${String(status)})`} without an answer`;
    onEnd(lost(stderr.trim() ? `${cause}: ${stderr.trim()}` : cause));
  };
  child.on("error", (error) => {
    const hint = "install it, or name another with the `command` option";
    onEnd(new ConnectionError(`cannot run ${name} in ${cwd}: ${error.message}`, hint));
  });
  child.on("close", end);
  // Something that the command left behind, such as ssh's control master, may hold stderr open.
  reader.on("close", () => setTimeout(end, LAST_WORDS_MS).unref());
  errors.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-KEPT_STDERR);
    showMismatch(stderr);
  });
  const streams = [writer, reader, errors];
  // A broken pipe only says that the command has ended, and `end` says why.
  for (const stream of streams) stream.on("error", () => undefined);
  return {
    reader,
    writer,
    hold(isHeld) {
      for (const handle of [child, ...streams]) handle[isHeld ? "ref" : "unref"]();
    },
    close() {
      for (const stream of streams) stream.destroy();
      // ssh would otherwise stay until the calls that nobody waits for any more are answered.
      if (child.pid !== undefined) child.kill();
    },
  };
}

function dial(path: string, onEnd: OnEnd): Link {
  const unreachable = (cause: string) =>
    new ConnectionError(
      `cannot use the socket ${path}: ${cause}`,
      "have systemd or launchd hold it, or leave out the `socket` option so that `ccs rpc` starts the server",
    );
  let owner;
  try {
    owner = statSync(path).uid;
  } catch (error) {
    throw unreachable((error as Error).message);
  }
  // `hello` carries the whole environment, which is for no other user to see.
  if (owner !== process.geteuid?.()) throw unreachable("it belongs to another user");
  const socket = connect(path);
  socket.on("error", (error: NodeJS.ErrnoException) => {
    if (error.syscall === "connect") onEnd(unreachable(error.message));
  });
  socket.on("close", () => {
    onEnd(lost("the server went away"));
  });
  return {
    reader: socket,
    writer: socket,
    hold: (isHeld) => void socket[isHeld ? "ref" : "unref"](),
    close: () => void socket.destroy(),
  };
}

// Times each call that stdin names, through the TypeScript client or on the bare socket, and prints milliseconds.
import { connect } from "node:net";
import { performance } from "node:perf_hooks";
import { createInterface } from "node:readline";
import { Client } from "ccs-client";

const client = new Client();
const socket = connect(process.argv[2]);
const answers = createInterface({ input: socket })[Symbol.asyncIterator]();

async function bareCall(method, params) {
  socket.write(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) + "\n");
  return JSON.parse((await answers.next()).value).result;
}

await bareCall("hello", { cwd: process.cwd(), env: process.env });
for await (const line of createInterface({ input: process.stdin })) {
  const { method, params, bare } = JSON.parse(line);
  const began = performance.now();
  await (bare ? bareCall(method, params) : client.call(method, params));
  console.log(performance.now() - began);
}

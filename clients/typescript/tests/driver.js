// Uses the client as tests/support/clients.py tells it to, one order on each line.

import { createInterface } from "node:readline";

import { CcsError, Client, ConnectionError } from "ccs-client";

const client = new Client(JSON.parse(process.argv[2]));
const watches = new Map();

function obey(id, method, params) {
  if (method === "watch" || method === "follow") return watches.set(id, client[method](params)) && id;
  if (method === "next") return watches.get(params.watch).next().then((step) => step.value);
  if (method === "break") return watches.get(params.watch).return().then(() => null);
  const [group, verb] = method.includes(".") ? method.split(".") : [null, method];
  return (group ? client[group] : client)[verb](params);
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ id, result: (await obey(id, method, params)) ?? null }));
  } catch (error) {
    if (!(error instanceof CcsError)) throw error;
    const data = { ...error, isConnectionError: error instanceof ConnectionError };
    console.log(JSON.stringify({ id, error: { code: 0, message: error.message, data } }));
  }
});

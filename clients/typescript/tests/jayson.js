// Calls the socket with a JSON-RPC library that knows nothing of ccs, and prints the answers.

import jayson from "jayson/promise/index.js";

const client = jayson.client.tcp({ path: process.argv[2] });
const made = await client.request("new", { target: "api", labels: { by: "jayson" } });
const failed = await client.request("kill", { slug: "nothing" });
const batch = await client.request([
  client.request("ls", {}, "listing", false),
  client.request("nothing", {}, "unknown", false),
]);
console.log(JSON.stringify({ made, failed, batch }));

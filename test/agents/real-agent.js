// A user's machine with a real agent on it, which is signed in to a scripted model.
import os from "node:os";
import { sendEvents, serve } from "../support/server.js";
import { KEY, world } from "../support/world.js";

if (Object.keys(os.networkInterfaces()).join() !== "lo")
  throw new Error("Real agents run only where there is no network but loopback. Use `npm run test:agents`.");

/**
 * `agent` describes one product: see claude.real.js. `script(request)` gives a text, `{ call }`, or `{ failure }` with a
 * name from the wire's failures. `request.number` counts the requests of one task, and the planner's task is "plan".
 * `retries` leaves the agent its own retries, which are slow.
 */
export async function realAgent(agent, script, { tools, signedIn = true, retries = false, env } = {}) {
  const { wire } = agent;
  const requests = [];
  let serial = 0;
  const { url, server } = await serve(async (incoming, response) => {
    if (!wire.isCall(incoming.url)) return response.writeHead(404).end("{}");
    const body = JSON.parse(incoming.body);
    const task = /\\ndo ([a-z])\\n/.exec(incoming.body)?.[1] ?? "plan";
    const number = requests.filter((other) => other.task === task).length + 1;
    const request = { ...wire.read(body), task, number, text: incoming.body };
    const isAside = agent.isAside(body);
    if (!isAside) requests.push(request);
    const given = isAside ? { text: "a title", billed: { fresh: 0, cached: 0, output: 0 } } : await script(request);
    const answer = typeof given === "string" ? { text: given } : given;
    if (answer.failure) {
      const [status, error] = wire.failures[answer.failure];
      return response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(error));
    }
    sendEvents(response, wire.events(answer, ++serial, body));
    response.end();
  });

  const w = await world();
  const runtime = {
    type: "acp",
    ...agent.program,
    env: { ...(signedIn && agent.signIn(w, { url, key: KEY, retries })), ...env },
  };
  const configure = (more) =>
    w.write(".muster/muster.json", { tools, agents: { defaults: { runtime: { ...runtime, ...more } } } });
  configure();
  return { ...w, configure, server, requests, of: (task) => requests.filter((request) => request.task === task) };
}

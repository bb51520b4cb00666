import { expect, onTestFinished } from "vitest";

/** Starts a world's gateway, and waits until it is ready. */
export async function gateway(w, ...flags) {
  const running = w.muster("gateway", ...(flags.length > 0 ? flags : ["--port", "0"]));
  await expect
    .poll(() => running.hasEnded || running.stdout.includes("token is in") || running.stdout.includes("令牌"))
    .toBe(true);
  const [url] = /http:\S+/.exec(running.stdout) ?? expect.fail(running.stderr);
  const token = () => w.env.GATEWAY_TOKEN ?? w.read(".muster/gateway.token").trim();

  async function request(method, route, body, headers) {
    const response = await fetch(url + route, {
      method,
      headers: { authorization: `Bearer ${token()}`, ...headers },
      body: typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
    });
    return { status: response.status, body: await response.json() };
  }
  const succeeding = (method) => async (route, body) => {
    const answer = await request(method, route, body);
    expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300);
    return answer.body;
  };
  const lines = () =>
    running.stderr
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));

  /** The events of the stream, in a list that grows. */
  async function events(headers) {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const init = { headers: { authorization: `Bearer ${token()}`, ...headers }, signal: stop.signal };
    const { body } = await fetch(`${url}/v1/events`, init);
    const seen = [];
    (async () => {
      let rest = "";
      for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
        const frames = (rest + chunk).split("\n\n");
        rest = frames.pop();
        for (const [, data] of frames.join("\n").matchAll(/^data: (.*)$/gm)) seen.push(JSON.parse(data));
      }
    })().catch(() => {});
    return seen;
  }

  return Object.assign(running, {
    url,
    token,
    request,
    events,
    get: succeeding("GET"),
    post: succeeding("POST"),
    lines,
    logs: (pattern) =>
      expect
        .poll(() =>
          lines()
            .map(({ msg }) => msg)
            .join("\n"),
        )
        .toMatch(pattern),
    reaches: (name, status) =>
      expect.poll(async () => (await request("GET", `/v1/projects/${name}`)).body.status).toBe(status),
    /** Changes the config, and waits until the gateway has taken it over. */
    async reconfigure(config) {
      const reloads = () => running.stderr.split("is reloaded").length;
      const before = reloads();
      w.configure(config);
      await expect.poll(reloads).toBeGreaterThan(before);
    },
  });
}

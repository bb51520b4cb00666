import { expect, test } from "vitest";
import { proxyFor } from "../../src/models/proxy.ts";
import { delta, openAt, strictProvider } from "../support/provider.js";
import { sendEvents, serve, socksProxy, tcpServer } from "../support/server.js";

const proxyOf = (target, env) => proxyFor(new URL(target), env)?.href;
const API = "https://api.example.invalid/v1";

test.each([
  [{ https_proxy: "proxy:3128" }, "http://proxy:3128/"],
  [{ HTTPS_PROXY: " http://me:secret@proxy:3128/ " }, "http://me:secret@proxy:3128/"],
  [{ https_proxy: "me:100%@proxy:1" }, "http://me:100%25@proxy:1/"],
  [{ https_proxy: "proxy" }, "http://proxy:1080/"],
  [{ https_proxy: "http://proxy:80" }, "http://proxy/"],
  [{ https_proxy: "https://proxy" }, "https://proxy/"],
  [{ https_proxy: "SOCKS5H://proxy" }, "socks5h://proxy:1080"],
  [{ https_proxy: "", HTTPS_PROXY: "b:1" }, "http://b:1/"],
  [{ https_proxy: "a:1", HTTPS_PROXY: "b:1", ALL_PROXY: "c:1" }, "http://a:1/"],
  [{ ALL_PROXY: "socks5://c:1", http_proxy: "d:1" }, "socks5://c:1"],
  [{ http_proxy: "d:1" }, "http://d:1/"],
  [{}, undefined],
])("%j gives %s", (env, wanted) => {
  expect(proxyOf(API, env)).toBe(wanted);
});

test.each([
  ["*", API, true],
  ["other, example.invalid", API, true],
  [".EXAMPLE.invalid", API, true],
  ["*.example.invalid", API, true],
  ["ample.invalid,", API, false],
  ["example.invalid:443", API, true],
  ["example.invalid:8443", API, false],
  ["192.0.2.0/24", "http://192.0.2.7/", true],
  ["192.0.2.0/30 192.0.2.0/99 2.7", "http://192.0.2.7/", false],
  ["2001:db8::/32", "http://[2001:db8::1]/", true],
  ["[2001:db8::1]", "http://[2001:db8::1]/", true],
])("NO_PROXY=%s exempts %s: %s", (NO_PROXY, target, wanted) => {
  expect(proxyOf(target, { ALL_PROXY: "proxy:1", NO_PROXY }) === undefined).toBe(wanted);
});

test.each(["localhost", "app.localhost", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"])(
  "%s is never reached through a proxy, not even a broken one",
  (host) => expect(proxyOf(`http://${host}:8080/`, { ALL_PROXY: "ftp://proxy" })).toBeUndefined(),
);

const askAt = async (baseUrl, env) => (await openAt("own/m", { baseUrl }, env)).ask();

test("plain HTTP is handed to a proxy as it is, with its password", async () => {
  const proxy = await serve((_, response) => {
    sendEvents(response, [delta({ content: "ok" }, "stop")]);
    response.end();
  });
  expect((await askAt("http://model.invalid/v1", { http_proxy: `me:p%40ss@127.0.0.1:${proxy.port}` })).finish).toBe(
    "stop",
  );
  const [{ url, headers }] = proxy.requests;
  expect([url, headers["proxy-authorization"]]).toEqual([
    "http://model.invalid/v1/chat/completions",
    `Basic ${btoa("me:p@ss")}`,
  ]);
  expect(headers["content-type"]).toBe("application/json");
});

test.each(["socks5h", "socks5", "socks4a"])("a model is reached through %s", async (scheme) => {
  const { host, told } = await socksProxy((await strictProvider(["ok"])).port);
  expect((await askAt("http://model.invalid/v1", { ALL_PROXY: `${scheme}://me:secret@${host}` })).finish).toBe("stop");
  expect(told.join()).toMatch(/me.*model\.invalid/s);
});

test("HTTPS through SOCKS begins with a handshake that names the host", async () => {
  const hellos = [];
  const target = await tcpServer((socket) => socket.once("data", (bytes) => hellos.push(bytes) && socket.destroy()));
  const { host } = await socksProxy(target.server.address().port);
  expect((await askAt(API, { ALL_PROXY: `socks5h://me:secret@${host}` })).kind).toBe("unreachable");
  expect([hellos[0][0], hellos[0].includes("api.example.invalid")]).toEqual([22, true]);
});

test("whatever fails before the request is on a connection is unreachable", async () => {
  const closed = await tcpServer(() => {});
  closed.server.close();
  const resetting = await tcpServer((socket) => socket.once("data", () => socket.resetAndDestroy()));
  const plain = await serve(() => {});
  plain.server.on("connect", (_, socket) => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  const faults = [
    await askAt(`http://${closed.host}`),
    await askAt(`https://${resetting.host}`),
    await askAt(`https://127.0.0.1:${plain.port}`),
    await askAt(API, { https_proxy: closed.host }),
    await askAt(API, { https_proxy: `socks5h://${closed.host}` }),
    await askAt(API, { https_proxy: plain.url }),
    await askAt(API, { https_proxy: "ftp://me:secret@proxy" }),
  ];
  const causes = [
    /ECONNREFUSED/,
    /ECONNRESET/,
    /SSL/,
    /ECONNREFUSED/,
    /ECONNREFUSED/,
    /Proxy.*403/,
    /^HTTPS_PROXY is not/,
  ];
  expect(faults).toMatchObject(causes.map((cause) => ({ cause: expect.stringMatching(cause) })));
  // No wait mends the last, a variable that is no address.
  expect(faults.map(({ kind }) => kind)).toEqual([...Array(causes.length - 1).fill("unreachable"), "unusable"]);
  expect((await askAt(`http://${resetting.host}`)).kind, "a reset after that passes").toBe("transient");
});

import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback for the length of one test. `handle` gets the request with its `body` read, also as `bytes`. */
export async function serve(handle) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    request.bytes = await buffer(request).catch(() => undefined);
    if (request.bytes === undefined) return;
    request.body = request.bytes.toString();
    requests.push(request);
    await handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, port, url: `http://127.0.0.1:${port}`, requests };
}

export function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events)
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
}

export const isForm = ({ headers }) => /^multipart\/form-data/.test(headers["content-type"] ?? "");

/** A form's fields, with each file as `{ name, bytes }`. Like the platforms, it takes a file's name with or without quotes. */
export function formOf({ headers, bytes }) {
  const [, boundary] = /boundary=(.+)/.exec(headers["content-type"]);
  const parts = bytes.toString("latin1").split(`--${boundary}`).slice(1, -1);
  const fields = parts.map((part) => {
    const end = part.indexOf("\r\n\r\n");
    const [head, value] = [part.slice(0, end), part.slice(end + 4, -2)].map((piece) => Buffer.from(piece, "latin1"));
    const [, name, quoted, bare] = /name="([^"]*)"(?:; ?filename=(?:"([^"]*)"|([^;\r]*)))?/.exec(head.toString());
    return [name, (quoted ?? bare) ? { name: quoted ?? bare, bytes: value } : value.toString()];
  });
  return Object.fromEntries(fields);
}

/** A proxy through which every host's name leads to loopback. `hosts` lists what it was asked for, and how. */
export async function proxyServer() {
  const hosts = [];
  const { server, url } = await serve((request, response) => {
    const { host, port, pathname, search } = new URL(request.url);
    hosts.push(`forward ${host}`);
    const target = {
      host: "127.0.0.1",
      port,
      path: pathname + search,
      method: request.method,
      headers: request.headers,
    };
    const onward = http.request(target, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    onward.on("error", () => response.destroy()).end(request.bytes);
  });
  server.on("connect", (request, client) => {
    hosts.push(`tunnel ${request.url}`);
    const onward = net.connect(Number(request.url.split(":")[1]), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      pipeline(client, onward, client, () => {});
    });
    onTestFinished(() => void client.destroy());
  });
  return { url, hosts };
}

export async function tcpServer(onSocket) {
  const server = net.createServer((socket) => {
    onTestFinished(() => socket.destroy());
    onSocket(socket.on("error", () => {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { server, host: `127.0.0.1:${server.address().port}` };
}

/** A SOCKS proxy that leads every connection to this port, and keeps what it was told. */
export async function socksProxy(port) {
  const told = [];
  const { host } = await tcpServer(async (socket) => {
    const next = async () => {
      const [bytes] = await once(socket, "data");
      told.push(bytes.toString("latin1"));
      return bytes;
    };
    const [version] = await next();
    for (const reply of version === 5
      ? [
          [5, 2],
          [1, 0],
        ]
      : []) {
      socket.write(Buffer.from(reply));
      await next();
    }
    socket.write(Buffer.from(version === 5 ? [5, 0, 0, 1, 0, 0, 0, 0, 0, 0] : [0, 90, 0, 0, 0, 0, 0, 0]));
    socket.pipe(net.connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  return { host, told };
}

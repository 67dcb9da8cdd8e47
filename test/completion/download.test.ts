import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { download } from "../../src/completion/local-model/download.ts";
import { hubOf } from "../../src/completion/local-model/hub.ts";
import { sandbox } from "../history/sandbox.ts";

const BODY = Buffer.from("0123456789".repeat(1000));
const PINNED = { bytes: BODY.length, sha256: createHash("sha256").update(BODY).digest("hex") };

const whole = (response) => response.end(BODY);
const rest = (response, from) =>
  response
    .writeHead(206, { "content-range": `bytes ${from}-${BODY.length - 1}/${BODY.length}` })
    .end(BODY.subarray(from));
const half = (response) => response.writeHead(200, { "content-length": BODY.length }).write(BODY.subarray(0, 5000));
const portal = (response) => response.writeHead(200, { "content-type": "text/html" }).end("<html>Sign in</html>");

beforeEach(() => {
  for (const name of ["http_proxy", "https_proxy", "no_proxy"].flatMap((each) => [each, each.toUpperCase()]))
    vi.stubEnv(name, undefined);
});

async function serving(...answers) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, ...request.headers });
    answers.shift()(response, Number(/\d+/.exec(request.headers.range ?? "0")[0]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const box = sandbox();
  const [path, url] = [join(box.home, "weights"), `http://127.0.0.1:${server.address().port}`];
  const fetch = ({ env, ...options } = {}) =>
    download({
      hub: hubOf({ HF_ENDPOINT: url, ...env }),
      ...{ name: "weights", path, pinned: PINNED, signal: new AbortController().signal, onProgress() {} },
      ...options,
    });
  return { server, box, path, url, requests, fetch };
}

describe("a download", () => {
  test.each([
    ["carries on", rest],
    ["starts over, where the server ignores ranges,", whole],
  ])("%s after it was stopped", async (_, answer) => {
    const { path, requests, fetch } = await serving(half, answer);
    const controller = new AbortController();
    const onProgress = () => controller.abort(new Error("stopped"));
    await expect(fetch({ signal: controller.signal, onProgress })).rejects.toThrow(/^stopped$/);
    await fetch();
    await fetch();
    expect(requests.map(({ range }) => range)).toEqual([undefined, "bytes=5000-"]);
    expect(readFileSync(path)).toEqual(BODY);
  });

  test("carries on by itself when the connection breaks", async () => {
    const cut = (response) => {
      response.writeHead(200, { "content-length": BODY.length }).write(BODY.subarray(0, 5000));
      breakOff = () => response.destroy();
    };
    let breakOff;
    const { path, fetch } = await serving(cut, rest);
    await fetch({ onProgress: () => breakOff() });
    expect(readFileSync(path)).toEqual(BODY);
  });

  test("replaces a damaged part", async () => {
    const { box, path, fetch } = await serving(rest, whole);
    box.write(path, "junk");
    await fetch();
    expect(readFileSync(path)).toEqual(BODY);
  });

  test.each([
    ["other bytes", (response) => response.end(Buffer.alloc(BODY.length)), /SHA-256/],
    ["more bytes", (response) => response.write(Buffer.concat([BODY, BODY])), /SHA-256/],
    ["an error", (response) => response.writeHead(403).end("no"), /Cannot download http.*answered 403/],
    ["a login page", portal, /web page.*sign in/],
  ])("keeps nothing of %s", async (_, answer, message) => {
    const { path, fetch } = await serving(answer);
    await expect(fetch()).rejects.toThrow(message);
    expect(existsSync(path)).toBe(false);
  });

  test("keeps its part when a stall or a login page ends it", async () => {
    const { path, fetch } = await serving(half, portal, () => {}, rest);
    await expect(fetch({ stallMs: 500 })).rejects.toThrow("the server sent nothing for 0.5 s");
    await expect(fetch()).rejects.toThrow("web page");
    await expect(fetch({ stallMs: 500 })).rejects.toThrow("sent nothing");
    expect(readFileSync(path)).toEqual(BODY.subarray(0, 5000));
    await fetch();
  });

  test("tries again after a 429", async () => {
    const { path, fetch } = await serving(
      (response) => response.writeHead(429, { "retry-after": "1" }).end("later"),
      whole,
    );
    await fetch();
    expect(readFileSync(path)).toEqual(BODY);
  });
});

describe("a login", () => {
  test.each([
    ["a token", () => ({ HF_TOKEN: "hf_madeup" }), "Bearer hf_madeup"],
    ["a password", (url) => ({ HF_ENDPOINT: url.replace("//", "//me:Made%40up77@") }), `Basic ${btoa("me:Made@up77")}`],
  ])("by %s goes to the mirror alone, and is in no message", async (_, envFor, authorization) => {
    const storage = await serving((response) => response.writeHead(403).end());
    const mirror = await serving((response) => response.writeHead(302, { location: `${storage.url}/blob` }).end());
    const message = await mirror.fetch({ env: envFor(mirror.url) }).catch(String);
    expect([mirror, storage].map(({ requests }) => requests[0].authorization)).toEqual([authorization, undefined]);
    expect(message).toMatch("answered 403");
    expect(message).not.toMatch(/up77|madeup/);
  });

  test.each(["me:Madeup77@mirror.test", "http://me:Made/up77@mirror.test", "http://me:77/Madeup77@mirror.test"])(
    "in the bad address %s is not printed",
    (HF_ENDPOINT) => {
      expect(() => hubOf({ HF_ENDPOINT })).toThrow(/^HF_ENDPOINT is not an http or https address[^7]*$/);
    },
  );
});

describe("a proxy", () => {
  test("is asked for a tunnel under HTTPS_PROXY", async () => {
    const [proxy, hub] = [await serving(), await serving()];
    const asked = [];
    proxy.server.on("connect", (request, socket) => {
      asked.push(request.url);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    vi.stubEnv("HTTPS_PROXY", proxy.url);
    await expect(hub.fetch({ env: { HF_ENDPOINT: hub.url.replace("http", "https") } })).rejects.toThrow(/Proxy.*403/);
    expect(asked).toEqual([new URL(hub.url).host]);
  });

  test("that has no scheme is used, and its silence is noticed", async () => {
    const [proxy, hub] = [await serving(), await serving()];
    proxy.server.on("connect", (_, socket) => socket.resume().on("end", () => socket.destroy()));
    vi.stubEnv("HTTPS_PROXY", new URL(proxy.url).host);
    const env = { HF_ENDPOINT: hub.url.replace("http", "https") };
    await expect(hub.fetch({ env, stallMs: 500 })).rejects.toThrow("sent nothing");
  });

  test("carries the file, unless NO_PROXY names the host", async () => {
    const [proxy, first, second] = [await serving(whole), await serving(), await serving(whole)];
    vi.stubEnv("HTTP_PROXY", proxy.url);
    await first.fetch();
    vi.stubEnv("NO_PROXY", "127.0.0.1");
    await second.fetch();
    expect(proxy.requests.map(({ url }) => url)).toEqual([`${first.url}/weights`]);
    expect([first.requests.length, second.requests.length]).toEqual([0, 1]);
  });
});

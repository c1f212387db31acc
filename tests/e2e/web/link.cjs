// A loopback proxy between the browser and the daemon, which is slow or broken on demand.

const { once } = require("node:events");
const http = require("node:http");
const { buffer } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");

class Link {
  /** "METHOD PATH" of every request that came. */
  seen = [];
  /** While set, every connection is dropped before its request is passed on. */
  down = false;
  /** While set, replies come this many bytes a millisecond. */
  trickle = 0;
  #rules = [];

  async start(daemonUrl) {
    this.daemonUrl = daemonUrl;
    this.server = http.createServer((request, response) =>
      this.#relay(request, response).catch(() => response.destroy()),
    );
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  /**
   * Holds the next call that matches: at "request" before its body is read, or at "reply" after
   * the daemon has acted on it. `held` resolves then; release() lets it go on, and cut() drops it.
   */
  hold(pattern, stage = "reply") {
    const rule = { pattern, stage };
    const held = new Promise((resolve) => (rule.reached = resolve));
    let decide;
    rule.verdict = new Promise((resolve) => (decide = resolve));
    this.#rules.push(rule);
    return { held, release: () => decide(true), cut: () => decide(false) };
  }

  async #relay(request, response) {
    const line = `${request.method} ${request.url}`;
    this.seen.push(line);
    if (this.down) throw new Error("the link is down");
    const rule = this.#rules.find(({ pattern }) => pattern.test(line));
    this.#rules = this.#rules.filter((other) => other !== rule);
    const pass = async (stage) => {
      if (rule?.stage !== stage) return;
      rule.reached();
      if (!(await rule.verdict)) throw new Error("the link is cut");
    };

    await pass("request");
    const body = await buffer(request);
    const { method, headers } = request;
    const call = http.request(this.daemonUrl + request.url, { method, headers, agent: false });
    const [reply] = await once(call.end(body), "response");
    const content = await buffer(reply);
    await pass("reply");
    response.writeHead(reply.statusCode, { ...reply.headers, connection: "close" });
    const step = this.trickle || content.length;
    for (let at = 0; at < content.length; at += step) {
      response.write(content.subarray(at, at + step));
      if (this.trickle) await sleep(1);
    }
    response.end();
  }
}

module.exports = { Link };

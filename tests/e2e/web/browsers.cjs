// Starts Chromium, or Firefox over WebDriver BiDi.

const { once } = require("node:events");
const net = require("node:net");
const puppeteer = require("puppeteer-core");

/** Updates and telemetry are off, and whatever else is not for loopback goes to a dead end. */
async function launch(browserName, executablePath, downloads) {
  const deadEnd = net.createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(deadEnd.unref(), "listening");
  const deadEndPort = deadEnd.address().port;
  if (browserName === "chromium") {
    const args = ["--disable-gpu", "--disable-quic", "--disable-component-update"];
    args.push("--disable-background-networking", `--proxy-server=127.0.0.1:${deadEndPort}`);
    if (process.getuid?.() === 0) args.push("--no-sandbox");
    const downloadBehavior = downloads && { policy: "allow", downloadPath: downloads };
    return puppeteer.launch({ executablePath, args, downloadBehavior, timeout: 0 });
  }
  const extraPrefsFirefox = {
    "app.normandy.enabled": false,
    "app.update.enabled": false,
    "browser.download.alwaysOpenPanel": false,
    "browser.download.dir": downloads,
    "browser.download.folderList": 2,
    "browser.newtabpage.enabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
    "dom.ipc.processPrelaunch.enabled": false,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "network.dns.disabled": true,
    "network.proxy.allow_bypass": false,
    "network.proxy.failover_direct": false,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.http_port": deadEndPort,
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.ssl_port": deadEndPort,
    "network.proxy.type": 1,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": false,
  };
  return puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox, timeout: 0 });
}

module.exports = { launch };

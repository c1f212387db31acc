// drive.cjs chromium|firefox PROGRAM FOLDER: starts a browser that downloads into FOLDER, and plays
// a scenario for each line of JSON that it reads. It answers each with a line: null, or the failure.

const assert = require("node:assert/strict");
const readline = require("node:readline");
const { launch } = require("./browsers.cjs");
const { Link } = require("./link.cjs");
const { Person } = require("./person.cjs");

const [browserName, executablePath, downloads] = process.argv.slice(2);
const scenarios = Object.assign(
  {},
  ...[
    "correcting",
    "objects",
    "saving",
    "browsing",
    "uploading",
    "training",
    "erasing",
    "carrying",
  ].map((name) => require(`./${name}.cjs`)),
);

/** At this size a picture of 320 pixels across is shown at 2.5 times its size. */
const DESKTOP = { width: 1314, height: 640 };

async function play(browser, { scenario, url, token, ...settings }) {
  const link = await new Link().start(url);
  const [people, faults] = [[], []];

  /** Opens a tab, by way of the link. */
  async function arrive(suffix = "", viewport = DESKTOP) {
    const page = await browser.newPage();
    page.setDefaultTimeout(0);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (line) => /Content.Security|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    page.on("dialog", (dialog) => dialog.accept().catch(() => {}));
    people.push(new Person(page, settings.size, browserName));
    await page.setViewport(viewport);
    await page.goto(`${link.url}/${suffix}`);
    return people.at(-1);
  }

  /** Opens a tab on a job. */
  async function open(id, viewport) {
    const person = await arrive(`#${id}`, viewport);
    await person.isAt(id);
    return person;
  }

  /** Asks the daemon itself. */
  async function get(path) {
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    return (await fetch(url + path, { headers })).json();
  }
  const saved = (id) => get(`/v1/jobs/${id}/corrections`);

  try {
    await scenarios[scenario]({ ...settings, token, downloads, link, arrive, open, get, saved });
    assert.deepEqual(faults, []);
    return null;
  } catch (error) {
    await people.at(-1)?.screenshot(`failed-${scenario}`);
    return [error.stack, ...faults, "The last calls:", ...link.seen.slice(-12)].join("\n");
  } finally {
    for (const { page } of people) await page.close();
    link.stop();
  }
}

async function main() {
  const browser = await launch(browserName, executablePath, downloads);
  try {
    for await (const line of readline.createInterface(process.stdin))
      console.log(JSON.stringify(await play(browser, JSON.parse(line))));
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});

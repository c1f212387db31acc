// drive.cjs CHROMIUM SCENARIO SETTINGS: plays a scenario on the web page. SETTINGS is JSON.
// With SMRF_SCREENSHOTS set to a folder, it saves a picture there at each stage.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { chromium } = require("playwright-core");

const [executablePath, scenario, settingsJson] = process.argv.slice(2);
const settings = JSON.parse(settingsJson);

/** The page, with the moves that a person makes on it. */
class Person {
  constructor(page) {
    this.page = page;
  }

  async idle() {
    await this.page.waitForSelector('body[aria-busy="false"]');
    await this.page.evaluate(() => new Promise(requestAnimationFrame));
  }

  async sees(selector, text) {
    await this.page.locator(selector).filter({ hasText: text }).first().waitFor();
  }

  async press(key) {
    await this.page.keyboard.press(key);
    await this.idle();
  }

  async drop(files) {
    const contents = Object.entries(files).map(([name, file]) => [
      name,
      [...fs.readFileSync(file)],
    ]);
    const dataTransfer = await this.page.evaluateHandle((entries) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of entries)
        transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    }, contents);
    await this.page.dispatchEvent("#stage", "drop", { dataTransfer });
  }

  /** Points at a pixel of the fitted image. */
  async point([x, y]) {
    const box = await this.page.locator("#canvas").boundingBox();
    const [width, height] = settings.size;
    const scale = Math.min((box.width - 24) / width, (box.height - 24) / height);
    this.place = [
      box.x + box.width / 2 + (x + 0.5 - width / 2) * scale,
      box.y + box.height / 2 + (y + 0.5 - height / 2) * scale,
    ];
    await this.page.mouse.move(...this.place);
  }

  async click(pixel, button = "left") {
    await this.point(pixel);
    await this.page.mouse.click(...this.place, { button });
    await this.idle();
  }

  async drag(from, to) {
    await this.point(from);
    await this.page.mouse.down();
    await this.point(to);
    await this.page.mouse.up();
    await this.idle();
  }

  async classAt(pixel) {
    await this.point(pixel);
    await this.sees("#hover-pixel", pixel.join(", "));
    return this.page.textContent("#hover-class");
  }

  picture() {
    return this.page.evaluate(() => document.querySelector("canvas").toDataURL());
  }

  async screenshot(name) {
    const folder = process.env.SMRF_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: path.join(folder, `${name}.png`) });
  }
}

async function main() {
  const args = ["--disable-gpu", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args });
  const faults = [];

  async function arrive(suffix = "") {
    const page = await browser.newPage({ viewport: { width: 1440, height: 760 } });
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    page.on(
      "request",
      (request) => request.url().includes(settings.url) || faults.push(request.url()),
    );
    await page.goto(`${settings.url}/${suffix}`);
    return new Person(page);
  }

  try {
    await require("./scenarios.cjs")[scenario](arrive, settings);
  } finally {
    await browser.close();
    assert.deepEqual(faults, []);
  }
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});

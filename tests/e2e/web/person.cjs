// One tab of the page, with the moves that a person makes on it. Every wait is for a condition.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");

const PATIENCE_MS = Number(process.env.SMRF_PATIENCE_MS ?? 90_000);
/** The room that the page leaves around a fitted picture. */
const MARGIN = 12;

/** Tries a check until it passes, and gives its value. */
async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (let pause = 5; ; pause = Math.min(1.5 * pause, 200)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}

class Person {
  constructor(page, size, browserName) {
    Object.assign(this, { page, size, browserName });
  }

  /** The text of each element that matches and is visible. */
  texts(selector) {
    return this.page.evaluate(
      (wanted) =>
        [...document.querySelectorAll(wanted)]
          .filter((element) => element.checkVisibility())
          .map((element) => element.innerText.trim()),
      selector,
    );
  }

  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  async sees(selector, pattern) {
    await eventually(async () => assert.match(await this.text(selector), pattern));
  }

  async seesNo(selector) {
    await eventually(async () => assert.deepEqual(await this.texts(selector), []));
  }

  async idle() {
    const busy = () => this.page.evaluate(() => document.body.ariaBusy);
    await eventually(async () => assert.equal(await busy(), "false", "the page is still busy"));
  }

  /** Waits until a job is on the screen, and the address names it. */
  async isAt(id) {
    await this.sees("#about", new RegExp(`model .*job ${id}`));
    assert.equal(await this.page.evaluate(() => location.hash), `#${id}`);
    await this.idle();
  }

  listed() {
    return this.page.evaluate(() =>
      [...document.querySelectorAll("#jobs button:not([hidden])")].map(({ value }) => value),
    );
  }

  async seesListed(ids) {
    await eventually(async () => assert.deepEqual(await this.listed(), ids));
  }

  /** Presses keys such as "n" or "Control+z", one after another. */
  async press(...chords) {
    for (const chord of chords) {
      const keys = chord.split(/\+(?=.)/);
      for (const key of keys) await this.page.keyboard.down(key);
      for (const key of keys.reverse()) await this.page.keyboard.up(key);
    }
  }

  /** The middle of an element, once it can be seen. */
  middle(selector) {
    return eventually(() =>
      this.page.evaluate((wanted) => {
        const element = document.querySelector(wanted);
        if (!element?.checkVisibility()) throw new Error(`${wanted} is not visible`);
        element.scrollIntoView({ block: "nearest" });
        const { x, y, width, height } = element.getBoundingClientRect();
        return [x + width / 2, y + height / 2].map(Math.round);
      }, selector),
    );
  }

  async push(selector, options) {
    await this.page.mouse.click(...(await this.middle(selector)), options);
  }

  /** Answers the dialog that has this button, and waits until it has gone. */
  async answer(dialog, value) {
    await this.page.evaluate((id) => {
      const element = document.getElementById(id);
      window.answered = false;
      element.addEventListener("close", () => (window.answered = true), { once: true });
    }, dialog);
    await this.push(`#${dialog} [value="${value}"]`);
    await eventually(async () => assert.ok(await this.page.evaluate(() => window.answered)));
  }

  /** Whether the browser would ask before a reload. */
  guardsUnload() {
    return this.page.evaluate(
      () => !dispatchEvent(new Event("beforeunload", { cancelable: true })),
    );
  }

  /** files maps each name to the path of its content, or to a number of zero bytes. */
  drop(files) {
    const read = (file) => (typeof file === "number" ? file : fs.readFileSync(file, "base64"));
    return this.page.evaluate(
      (entries) => {
        const dataTransfer = new DataTransfer();
        for (const [name, content] of entries) {
          const bytes =
            typeof content === "number"
              ? new Uint8Array(content)
              : Uint8Array.from(atob(content), (c) => c.charCodeAt(0));
          dataTransfer.items.add(new File([bytes], name));
        }
        const drop = new Event("drop", { bubbles: true, cancelable: true });
        document.getElementById("stage").dispatchEvent(Object.assign(drop, { dataTransfer }));
      },
      Object.entries(files).map(([name, file]) => [name, read(file)]),
    );
  }

  /** What "Open a pair" holds. */
  form() {
    return this.page.evaluate(() => {
      const { left, right, calib, options } = document.getElementById("upload-form").elements;
      const names = ({ files }) => [...files].map(({ name }) => name).join();
      return [names(left), names(right), names(calib), options.value];
    });
  }

  /** Where on the screen a pixel of the fitted picture is. */
  async placeOf([x, y]) {
    const box = await this.page.evaluate(() =>
      document.getElementById("canvas").getBoundingClientRect().toJSON(),
    );
    const [width, height] = this.size;
    const scale = Math.min((box.width - 2 * MARGIN) / width, (box.height - 2 * MARGIN) / height);
    return [
      box.x + box.width / 2 + (x + 0.5 - width / 2) * scale,
      box.y + box.height / 2 + (y + 0.5 - height / 2) * scale,
    ].map(Math.round);
  }

  async point(pixel) {
    await this.page.mouse.move(...(await this.placeOf(pixel)));
  }

  async click(pixel, options) {
    await this.page.mouse.click(...(await this.placeOf(pixel)), options);
  }

  async clickAll(pixels) {
    for (const pixel of pixels) await this.click(pixel);
  }

  async drag(from, to) {
    await this.point(from);
    await this.page.mouse.down();
    await this.point(to);
    await this.page.mouse.up();
  }

  async classAt(pixel) {
    await this.idle();
    await this.point(pixel);
    await this.sees("#hover-pixel", new RegExp(`^${pixel.join(", ")}$`));
    return this.text("#hover-class");
  }

  async picture() {
    await this.idle();
    return this.page.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      return document.querySelector("canvas").toDataURL();
    });
  }

  /** Saves a picture in the folder that SMRF_SCREENSHOTS names, if it is set. */
  async screenshot(name) {
    const folder = process.env.SMRF_SCREENSHOTS;
    if (!folder) return;
    await this.page.screenshot({ path: path.join(folder, `${this.browserName}-${name}.png`) });
  }
}

module.exports = { Person, eventually };

// What people do on the page. test_web.py sets the stage, and checks what reached the daemon.

const assert = require("node:assert/strict");

async function look(person, { road, expected }) {
  const { page } = person;
  assert.equal(await person.classAt(road), expected.name);
  for (const name of ["disparity", "distance"]) {
    const shown = parseFloat(await page.textContent(`#hover-${name}`));
    assert.ok(Math.abs(shown - expected[name]) < 0.006, `${name} is ${shown}`);
  }
  const beliefs = (await page.locator(".belief").allTextContents()).map(parseFloat);
  expected.beliefs.forEach((belief, i) => assert.ok(Math.abs(beliefs[i] - 100 * belief) < 0.6));

  const pictures = new Set();
  const views = { w: " m", e: "doubt", r: "hinge", q: "vehicle" };
  for (const [key, word] of Object.entries(views)) {
    await person.press(key);
    await person.sees("#legend", word);
    await person.screenshot(`view-${key}`);
    pictures.add(await person.picture());
  }
  assert.equal(pictures.size, 4);

  await page.mouse.wheel(0, -500);
  await page.waitForFunction(
    (old) => !old.includes(document.querySelector("canvas").toDataURL()),
    [...pictures],
  );
  assert.equal(await page.textContent("#hover-pixel"), road.join(", "), "zoom keeps its pixel");
  await page.mouse.down();
  await page.mouse.move(person.place[0] + 60, person.place[1] - 40);
  await page.mouse.up();
  assert.equal(await page.textContent("#hover-pixel"), road.join(", "), "a pan carries it along");
  await person.sees("#state", "No corrections");
  await person.screenshot("zoomed");
  await person.press("f");
}

async function correct(person, { road, wall, expected }) {
  await person.press("4");
  await person.click(road);
  assert.equal(await person.classAt(road), "people");
  await person.press("Control+z");
  assert.equal(await person.classAt(road), expected.name);
  await person.press("Control+Shift+z");
  assert.equal(await person.classAt(road), "people");

  await person.press("6");
  await person.press("b");
  await person.drag(wall, [wall[0] + 30, wall[1]]);
  assert.equal(await person.classAt([wall[0] + 15, wall[1] + 2]), "sky");

  await person.press("1");
  await person.press("v");
  await person.drag([200, 50], [260, 85]);
  const denied = await person.classAt([160, 8]);
  await person.click([160, 8], "right");
  assert.notEqual(await person.classAt([160, 8]), denied);
  await person.sees("#state", "4 corrections, unsaved");
  await person.screenshot("corrected");
}

async function outline(person) {
  const [corners, inside] = [
    [
      [20, 60],
      [70, 60],
      [45, 90],
    ],
    [45, 70],
  ];
  const before = await person.classAt(inside);
  await person.press("g");
  await person.press("6");
  for (const corner of [...corners, [5, 5]]) await person.click(corner);
  await person.press("Backspace");
  await person.screenshot("polygon");
  await person.click(corners[0]);
  assert.deepEqual([before === "sky", await person.classAt(inside)], [false, "sky"]);
  await person.press("1");
  await person.press("d");
  await person.sees("#classes [aria-pressed=true]", "sky");

  const pictures = new Set([await person.picture()]);
  for (const key of "ohoh") {
    await person.press(key);
    pictures.add(await person.picture());
  }
  assert.equal(pictures.size, 4, "each key changes the picture, and changes it back");
  await person.point(corners[1]);
  await person.press("Delete");
  assert.equal(await person.classAt(inside), before);
}

exports.annotate = async (arrive, settings) => {
  const person = await arrive();
  const { page } = person;
  const { left, right, calib } = settings.files;
  await person.idle();
  await person.screenshot("empty");
  await person.drop({ "a_right.png": right, "calib.txt": calib, "b_left.png": left });
  await person.idle();
  await person.screenshot("upload");
  await page.click("#upload-send");
  await person.sees("#about", "b_left.png");
  await person.idle();
  await look(person, settings);
  await correct(person, settings);
  await outline(person);

  await person.press("Control+s");
  await person.sees("#state", "4 corrections, saved");
  for (const name of ["refine/labels.png", "export/coco.json", "job/disparity.png"]) {
    const download = page.waitForEvent("download");
    await page.selectOption("#download", name);
    await (await download).saveAs(`${settings.folder}/${(await download).suggestedFilename()}`);
  }
  await page.click("#approve");
  await person.sees("#jobs", "approved");
  await page.reload();
  await person.sees("#state", "4 corrections, approved");
  assert.equal(await person.classAt(settings.road), "people");
  await page.keyboard.press("?");
  await person.sees("#keys", "Undo");
  await person.screenshot("help");
};

exports.fleet = async (arrive, { token, order, markup, road, wall }) => {
  async function signIn(person) {
    await person.page.fill("#token-text", token);
    await person.page.keyboard.press("Enter");
    await person.sees("#jobs", markup);
    await person.idle();
  }
  const first = await arrive();
  await first.sees("#token-reason", "needs a token");
  await first.screenshot("token");
  await first.page.fill("#token-text", "wrong");
  await first.page.keyboard.press("Enter");
  await first.sees("#token-reason", "not accepted");
  await signIn(first);
  const ids = await first.page
    .locator("#jobs button")
    .evaluateAll((all) => all.map((b) => b.value));
  assert.deepEqual(ids, order);
  assert.equal(await first.page.locator("#jobs img").count(), 0);
  await first.press("n");
  await first.sees("#about", order[0]);

  const second = await arrive(`#${order[0]}`);
  await signIn(second);
  await second.press("6");
  await second.click(wall);
  await second.press("s");

  await first.press("4");
  await first.click(road);
  await first.press("a");
  await first.sees("#message", "Someone else saved");
  await first.screenshot("conflict");
  assert.equal(await first.classAt(wall), "sky");
  await first.press("a");
  await first.sees("#about", order[1]);

  await first.click(road);
  await first.page.keyboard.press("n");
  await first.page.click("#unsaved [value=discard]");
  await first.sees("#about", order[2]);
};

exports.mistakes = async (arrive, { files, road }) => {
  const person = await arrive("#no-such-job");
  const { page } = person;
  await person.sees("#message", "no-such-job");
  await person.drop({ "left.png": files.right, "right.png": files.left });
  await page.click("#upload-send");
  await person.sees("#upload-error", /swap/i);
  await person.screenshot("swapped");
  await page.click("#swap");
  await page.click("#upload-send");
  await person.sees("#about", "right.png");
  await person.idle();
  await person.classAt(road);
  await person.sees("#hover-distance", "no calibration");
  await page.selectOption("#download", "job/depth.png");
  await person.sees("#message", /calibration/);

  await page.context().setOffline(true);
  await person.click(road);
  await person.sees("#message", "cannot be reached");
  await page.context().setOffline(false);
  await person.press("s");
  await person.sees("#state", "1 correction, saved");
};

// Looking at a frame, and each tool. A hint holds at its own pixels, whatever the model says there.

const assert = require("node:assert/strict");
const { eventually } = require("./person.cjs");

exports.looking = async ({ open, jobs: [id], road, expected }) => {
  const person = await open(id);
  assert.equal(await person.classAt(road), expected.name);
  for (const name of ["disparity", "distance"]) {
    const shown = parseFloat(await person.text(`#hover-${name}`));
    assert.ok(Math.abs(shown / expected[name] - 1) < 0.006, `${name} is ${shown}`);
  }
  const beliefs = (await person.texts(".belief")).map(parseFloat);
  expected.beliefs.forEach((belief, i) => assert.ok(Math.abs(beliefs[i] - 100 * belief) < 0.6));

  await person.click(road);
  await person.press("1");
  const pictures = new Set();
  for (const [key, word] of Object.entries({ w: / m/, r: /hinge/, e: /doubt/, q: /ground/ })) {
    await person.press(key);
    await person.sees("#legend", word);
    await person.screenshot(`view-${key}`);
    pictures.add(await person.picture());
    if ("wr".includes(key))
      for (const button of ["left", "right"]) await person.click(road, { button });
  }
  for (const key of "ohho") {
    await person.press(key);
    pictures.add(await person.picture());
  }
  assert.equal(pictures.size, 6, "each view and key changes the picture, and changes it back");
  assert.equal(await person.text("#state"), "No corrections", "looking changes nothing");
  await person.sees("#tools [aria-pressed=true]", /Click/);

  const pixel = new RegExp(`^${road.join(", ")}$`);
  await person.page.mouse.wheel({ deltaY: -300 });
  await eventually(async () => assert.ok(!pictures.has(await person.picture())));
  await person.press("=");
  const [x, y] = await person.placeOf(road);
  await person.page.mouse.down();
  await person.page.mouse.move(x + 60, y - 40);
  await person.page.mouse.up();
  await person.sees("#hover-pixel", pixel);
  await person.press("f");
  await person.sees("#hover-pixel", new RegExp(`^${road[0] + 24}, ${road[1] - 16}$`));

  await person.press("6");
  await person.click(road);
  assert.equal(await person.classAt(road), "sky");
  assert.equal(await person.text("#hover-distance"), "infinite");
};

exports.tools = async ({ open, saved, jobs: [id], road }) => {
  const person = await open(id);
  const before = await person.classAt(road);
  await person.press("4");
  await person.click(road, { count: 2 });
  assert.equal(await person.classAt(road), "people");
  await person.press("Control+z");
  assert.equal(await person.classAt(road), before);
  await person.press("Control+Shift+z", "1", "v");
  await person.drag([200, 50], [260, 85]);
  const denied = await person.classAt([160, 8]);
  await person.click([160, 8], { button: "right" });
  assert.notEqual(await person.classAt([160, 8]), denied);

  await person.press("4", "b", ..."[[[[[");
  await person.sees("#brush-width", /^1 px$/);
  await person.drag([20, 20], [80, 20]);
  assert.equal(await person.classAt([50, 20]), "people");
  assert.notEqual(await person.classAt([50, 21]), "people");

  // prettier-ignore
  const thin = [[100, 10], [100, 60], [103, 60], [103, 10]];
  await person.press("g");
  await person.clickAll([...thin, [5, 5]]);
  await person.press("Backspace");
  await person.screenshot("polygon");
  await person.click(thin[0]);
  await person.press("s");
  await person.sees("#state", /5 corrections, saved/);
  assert.deepEqual((await saved(id)).hints, [
    { x: road[0], y: road[1], class: "people" },
    { object: [200, 50, 260, 85], class: "vehicle" },
    { x: 160, y: 8, not: denied },
    // prettier-ignore
    { points: [[20, 20], [80, 20]], radius: 0, spread: false, class: "people" },
    { polygon: thin, spread: false, class: "people" },
  ]);
};

exports.removing = async ({ open, saved, jobs: [id] }) => {
  const person = await open(id);
  async function kinds() {
    await person.press("s");
    await person.sees("#state", /, saved/);
    return (await saved(id)).hints.map((hint) => Object.keys(hint)[0]).join(" ");
  }
  await person.press("4");
  await person.click([60, 30]);
  await person.press("b");
  await person.drag([20, 30], [140, 30]);
  await person.press("g");
  // prettier-ignore
  await person.clickAll([[10, 5], [300, 5], [300, 90], [10, 90]]);
  await person.press("Enter");

  // prettier-ignore
  await person.clickAll([[200, 40], [220, 60]]);
  for (let i = 0; i < 5; i++) await person.page.keyboard.down("Backspace");
  await person.page.keyboard.up("Backspace");
  assert.equal(await kinds(), "x points polygon", "a held key stops at the polygon's start");

  await person.point([61, 30]);
  await person.press("Delete");
  assert.equal(await kinds(), "points polygon");
  await person.point([100, 32]);
  await person.screenshot("picking");
  await person.press("Delete");
  assert.equal(await kinds(), "polygon");
  await person.press("k");
  await person.click([200, 50]);
  assert.equal(await kinds(), "");
  await person.press("Delete");
  await person.sees("#messages", /point at it/);
  await person.press("z");
  assert.doesNotMatch(await person.text("#messages"), /point at it/);
};

exports.unfinishedPolygon = async ({ open, saved, jobs: [id, other] }) => {
  const person = await open(id);
  // prettier-ignore
  const polygon = [[20, 20], [90, 20], [50, 70]];
  await person.press("4", "g");
  await person.clickAll(polygon);
  await person.sees("#state", /unsaved/);
  assert.ok(await person.guardsUnload());
  for (const act of [
    () => person.press("n"),
    () => person.push(`#jobs [value="${other}"]`),
    () => person.press("Control+s"),
    () => person.press("b"),
    () => person.press("a"),
  ]) {
    await act();
    await person.answer("unfinished", "");
    await person.isAt(id);
  }
  assert.equal((await saved(id)).approved, false);
  await person.press("a");
  await person.screenshot("unfinished");
  await person.answer("unfinished", "close");
  await person.isAt(other);
  const { hints, approved } = await saved(id);
  assert.deepEqual([hints, approved], [[{ polygon, spread: false, class: "people" }], true]);
  assert.ok(!(await person.guardsUnload()));
};

exports.tablet = async ({ open, saved, jobs: [id, other], road }) => {
  const person = await open(id, { width: 820, height: 1180, hasTouch: true });
  const { touchscreen } = person.page;
  const tap = async (selector) => touchscreen.tap(...(await person.middle(selector)));
  const place = await person.placeOf(road);
  async function pixelAt(at) {
    await touchscreen.tap(...at);
    return (await person.text("#hover-pixel")).split(", ").map(Number);
  }
  assert.deepEqual(await pixelAt(place), road);
  await person.sees("#hover-distance", /\d m/);
  assert.equal(await person.text("#state"), "No corrections");
  const offScreen = await person.page.evaluate(() =>
    ["readings", "zoom-in", "approve", "next", "tools"].filter((name) => {
      const { top, right, bottom } = document.getElementById(name).getBoundingClientRect();
      return top < 0 || right > innerWidth || bottom > innerHeight;
    }),
  );
  assert.deepEqual(offScreen, []);
  await person.screenshot("tablet-upright");

  // A pinch to twice the size halves the pixels across 100 px of glass, and paints nothing.
  await tap("#tools [value=brush]");
  await person.sees("#tools [aria-pressed=true]", /Brush/);
  const [x, y] = place;
  const fingers = [
    await touchscreen.touchStart(x - 40, y),
    await touchscreen.touchStart(x + 40, y),
  ];
  await fingers[0].move(x - 80, y);
  await fingers[1].move(x + 80, y);
  for (const finger of fingers) await finger.end();
  await tap("#tools [value=look]");
  await person.sees("#tools [aria-pressed=true]", /Look/);
  const isAcross = async (pixels) =>
    assert.ok(Math.abs((await pixelAt([x + 100, y]))[0] - road[0] - pixels) <= 1);
  await isAcross(20);
  assert.equal(await person.text("#state"), "No corrections");
  await tap("#fit");
  await eventually(() => isAcross(40));

  await tap("#classes [value=people]");
  await person.sees("#tools [aria-pressed=true]", /Click/);
  await touchscreen.tap(...place);
  await tap("#approve");
  await person.sees("#state", /1 correction, approved/);
  assert.deepEqual((await saved(id)).hints, [{ x: road[0], y: road[1], class: "people" }]);
  await tap("#next");
  await person.isAt(other);
  await person.page.setViewport({ width: 1180, height: 820, hasTouch: true });
  await person.screenshot("tablet-level");
};

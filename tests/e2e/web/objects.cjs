// Splitting and merging objects. The frame is painted over first, so the model has no say in them.

const assert = require("node:assert/strict");
const { eventually } = require("./person.cjs");

exports.splitting = async ({ open, jobs: [id], saved }) => {
  const person = await open(id);
  const listed = (count) =>
    eventually(async () => assert.equal((await person.texts("#legend > span")).length, count));
  await person.press("u");
  await person.sees("#views [aria-pressed=true]", /Objects/);
  await person.sees("#legend", /people, [\d.]+ m/);
  await listed(1);
  await person.drag([150, 40], [150, 90]);
  await listed(2);
  await person.screenshot("split");
  await person.press("m");
  await person.drag([120, 80], [180, 80]);
  await listed(1);
  await person.push("#undo");
  await listed(2);
  await person.push("#save");
  await person.sees("#state", /3 corrections, saved/);
  const [from, to] = (await saved(id)).hints.at(-1).split;
  assert.deepEqual([...from, ...to], [150, 40, 150, 90]);

  await person.page.evaluate(() => document.getElementById("open-birds-eye").click());
  await person.sees("#birds-eye", /Green is free/);
  await person.screenshot("birds-eye");
};

// Carrying corrections over to the next frames of a drive.

const assert = require("node:assert/strict");

exports.carrying = async ({ open, saved, jobs: [first, second, third], road }) => {
  const person = await open(first);
  await person.push("#carry");
  await person.sees("#messages", /None of the ten frames/);

  await person.page.evaluate((id) => (location.hash = id), second);
  await person.isAt(second);
  assert.equal(await person.classAt(road), "ground");
  await person.press("j");
  await person.sees("#state", /corrections?, unsaved/);
  await person.idle();
  assert.equal(await person.classAt(road), "people");
  await person.screenshot("carried");
  await person.press("j");
  await person.idle();
  await person.press("z");
  await person.sees("#state", /^No corrections/);

  await person.push("#keep-carrying");
  await person.page.evaluate((id) => (location.hash = id), third);
  await person.isAt(third);
  await person.sees("#state", /corrections?, unsaved/);
  await person.push("#save");
  await person.sees("#state", /corrections?, saved/);
  assert.ok((await saved(third)).hints.every((hint) => hint.polygon && hint.class === "people"));
};

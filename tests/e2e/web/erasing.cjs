// Erasing many jobs.

const assert = require("node:assert/strict");

exports.erasing = async ({ open, get, kept, erased }) => {
  const person = await open(erased[0]);
  await person.push("#open-erase");
  await person.sees("#erase", /Count the jobs/);
  await person.push("#erase-count");
  await person.sees("#erase", /Choose a vehicle, a period, or both/);

  await person.page.select("#erase select", "van");
  await person.push("#erase-count");
  await person.sees("#erase-now", /Erase 1 job for good/);
  await person.page.select("#erase select", "a&b <car>");
  await person.seesNo("#erase-now");
  await person.push("#erase-count");
  await person.sees("#erase-now", /Erase 2 jobs for good/);
  assert.equal((await get("/v1/jobs")).jobs.length, 3);
  await person.screenshot("erase");

  await person.push("#erase-now");
  await person.sees("#erase", /Erased 2 jobs/);
  await person.seesListed([kept]);
  assert.equal(await person.page.evaluate(() => location.hash), "");
};

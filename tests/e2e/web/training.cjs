// The Models dialog.

const assert = require("node:assert/strict");
const { eventually } = require("./person.cjs");

exports.training = async ({ arrive, get, bad }) => {
  const person = await arrive();
  const street = async () => (await get("/v1/models/street")).version;
  const first = await street();
  await person.push("#open-models");
  await person.sees("#trainings", /street\s.*not served, worse than street/s);
  await person.push("#trainings [value='Compare and promote']");
  await person.sees("#verdict", /Worse than street .*1 approved frame .*falls from 100/);
  await person.sees("#models .scores", /IoU of ground\s+100\.0/);
  await person.sees("#models .pictures", /Before: street.*After.*Approved/s);
  await person.screenshot("comparison");
  await person.push("#models [value=Promote]");
  await person.sees("#promoted", /Not promoted: it is worse/);
  assert.equal(await street(), first);
  await person.push("#models [value='Promote all the same']");
  await person.sees("#promoted", /now serves/);
  assert.equal(await street(), bad);

  await person.push("#models [value=Back]");
  await person.sees("#versions", /forced.*served now/s);
  await person.push("#versions [value='Label old jobs again']");
  await person.sees("#versions", /1 queued. Left alone: 2 corrected/);
  await person.push("#versions [value='Roll back to this']");
  await person.sees("#versions", /rollback.*served now/s);
  assert.equal(await street(), first);

  // An endless training is ahead of the new one, which is therefore still there to be cancelled.
  await person.page.type("#start-training input", "tuned");
  await person.push("#start-training button");
  await person.sees("#trainings tbody tr:first-child", /tuned.*queued/s);
  await person.screenshot("trainings");
  await person.push("#trainings [value=Cancel]");
  await person.sees("#trainings tbody tr:first-child", /tuned.*cancelled/s);
  await eventually(async () => {
    assert.equal((await get("/v1/trainings")).trainings[0].status, "cancelled");
  });
};

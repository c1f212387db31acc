// Saving and approving, from two tabs and over a slow or broken link.

const assert = require("node:assert/strict");
const { eventually } = require("./person.cjs");

const SAVE = /^PUT .*corrections/;
const columns = ({ hints }) => hints.map(({ x }) => x);

/** Makes a click in each of these columns, by which the hints are then told apart. */
async function mark(person, ...xs) {
  await person.page.bringToFront();
  await person.press("4");
  await person.clickAll(xs.map((x) => [x, 50]));
}

async function save(person, count) {
  await person.press("s");
  await person.sees("#state", new RegExp(`^${count} corrections?, saved`));
}

exports.twoTabs = async ({ open, saved, jobs: [id] }) => {
  const first = await open(id);
  await mark(first, 20, 60, 100);
  await save(first, 3);
  const second = await open(id);

  async function saveAfterTheOther(person, count) {
    await person.press("s");
    await person.sees("#messages", /another tab/);
    await person.sees("#state", new RegExp(`^${count} corrections?, unsaved`));
    await person.screenshot("conflict");
    await save(person, count);
    await person.seesNo("#messages > .error");
  }
  await mark(first, 140);
  await save(first, 4);
  await mark(second, 180);
  await second.point([60, 50]);
  await second.press("Delete");
  await saveAfterTheOther(second, 4);
  assert.deepEqual(columns(await saved(id)), [20, 100, 140, 180]);
  assert.equal(await second.classAt([140, 50]), "people");

  await first.page.bringToFront();
  await first.press("z");
  await saveAfterTheOther(first, 3);
  assert.deepEqual(columns(await saved(id)), [20, 100, 180]);
  await mark(first, 220);
  await save(first, 4);

  await second.page.bringToFront();
  await second.push("#clear");
  await saveAfterTheOther(second, 1);
  assert.deepEqual(columns(await saved(id)), [220], "Clear takes what it saw, and no more");

  await first.page.bringToFront();
  await first.press("a");
  await first.sees("#messages", /another tab/);
  await first.sees("#state", /^1 correction, saved/);
  assert.equal((await saved(id)).approved, false, "what was not seen is not approved");
};

exports.lostReplies = async ({ open, saved, link, jobs: [id] }) => {
  const person = await open(id);
  async function loseReply(pattern, act) {
    await person.idle();
    const reply = link.hold(pattern);
    await act();
    await reply.held;
    link.down = true;
    reply.cut();
    await person.sees("#messages", /not answering/);
  }
  async function recover(state) {
    link.down = false;
    await person.sees("#state", state);
    await person.idle();
    await person.seesNo("#messages > .error");
  }
  await mark(person, 20, 60);
  await loseReply(SAVE, () => person.press("s"));
  await person.sees("#state", /2 corrections, unsaved/);
  await recover(/2 corrections, saved/);
  assert.deepEqual([columns(await saved(id)), (await saved(id)).version], [[20, 60], 1]);

  await mark(person, 100);
  await loseReply(SAVE, () => person.press("s"));
  await person.press("z");
  await person.sees("#state", /2 corrections, unsaved/);
  await mark(person, 140);
  await recover(/3 corrections, saved/);
  assert.deepEqual(columns(await saved(id)), [20, 60, 140]);
  assert.equal(await person.classAt([140, 50]), "people");

  await loseReply(/^PUT .*approval/, () => person.push("#approve"));
  await recover(/approved/);
};

exports.slowLink = async ({ open, saved, link, jobs: [id, second, third] }) => {
  link.trickle = 2000;
  const person = await open(id);
  async function editDuring(pattern, act, x) {
    const reply = link.hold(pattern);
    await act();
    await reply.held;
    await person.sees("#state", /saving/);
    await mark(person, x);
    reply.release();
  }
  await mark(person, 20);
  await editDuring(SAVE, () => person.press("a"), 60);
  await person.sees("#messages", /not approved/);
  assert.equal((await saved(id)).approved, false);

  await editDuring(/^PUT .*approval/, () => person.press("a"), 100);
  await person.sees("#state", /3 corrections, unsaved/);
  await person.isAt(id);
  assert.deepEqual(columns(await saved(id)), [20, 60]);

  await person.press("n");
  await editDuring(SAVE, () => person.answer("unsaved", "save"), 140);
  const photo = link.hold(/left\.png/);
  await person.answer("unsaved", "save");
  await photo.held;
  await person.sees("#opening", /Opening/);
  await mark(person, 180);
  await person.press("a");
  photo.release();
  await person.isAt(second);
  assert.equal(await person.text("#state"), "No corrections");
  assert.deepEqual(columns(await saved(id)), [20, 60, 100, 140]);
  for (const job of [id, second]) assert.equal((await saved(job)).approved, false);

  // A frame that is asked for later wins over one that loads later.
  const late = link.hold(/left\.png/);
  await person.press("p");
  await late.held;
  await person.push(`#jobs [value="${third}"]`);
  await person.isAt(third);
  late.release();

  await person.push("#approve", { count: 2 });
  await person.sees("#state", /approved/);
  await person.push("#approve");
  await person.isAt(third);
  assert.equal((await saved(third)).approved, true);
  await person.push("#withdraw");
  await eventually(async () => assert.equal((await saved(third)).approved, false));
};

exports.hungDaemon = async ({ open, link, pid, jobs: [id, other] }) => {
  const person = await open(id);
  process.kill(pid, "SIGSTOP");
  try {
    await mark(person, 20);
    await person.sees("#messages", /not answering/);
    await person.screenshot("hung");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await person.seesNo("#messages > .error");
  assert.equal(await person.classAt([20, 50]), "people");

  link.down = true;
  await person.press("n");
  await person.answer("unsaved", "discard");
  await person.sees("#failure", /not answering/);
  link.down = false;
  await person.isAt(other);
  await person.seesNo("#messages > .error, #failure");
};

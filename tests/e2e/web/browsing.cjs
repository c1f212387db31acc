// The list, the address and tokens.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { eventually } = require("./person.cjs");

/** Chooses as a person does, which leaves the focus on the control. */
async function filter(person, name, value) {
  await person.page.focus(`#filters [name=${name}]`);
  await person.page.select(`#filters [name=${name}]`, value);
  await person.idle();
}

exports.reviewing = async ({ arrive, jobs, names, depthOnly }) => {
  const person = await arrive("?sort=captured_at");
  await person.seesListed(jobs);
  assert.deepEqual(await person.texts("#jobs span:first-child"), names);
  const clipped = await person.page.evaluate(() =>
    [...document.querySelectorAll("#jobs span")].some((s) => s.scrollWidth > s.clientWidth),
  );
  assert.ok(!clipped);
  await person.sees("#jobs", /car-0[^]*car-1/);
  await person.screenshot("list");

  await filter(person, "vehicle", "car-1");
  await person.seesListed([jobs[1]]);
  await person.press("n");
  await person.isAt(jobs[1]);
  await person.sees("#about", /car-1/);
  await person.page.reload();
  await person.isAt(jobs[1]);
  await person.seesListed([jobs[1]]);
  await filter(person, "vehicle", "");
  assert.match(await person.page.$eval("#filters [name=class]", (e) => e.textContent), /ground/);

  await person.press("n");
  await person.isAt(jobs[2]);
  await person.press("a");
  await person.isAt(jobs[0]);
  await person.press("a");
  await person.isAt(jobs[1]);
  await person.seesListed([jobs[1]]);
  await person.press("a");
  await person.sees("#no-jobs", /Nothing is left to review/);

  await filter(person, "show", "all");
  await person.push(`#jobs [value="${depthOnly}"]`);
  await person.isAt(depthOnly);
  await person.sees("#state", /Depth only/);
  await person.point([150, 88]);
  await person.sees("#hover-disparity", /\d px/);
  await person.screenshot("depth-only");
};

exports.choosing = async ({ open, jobs: [first, dark, twin] }) => {
  const person = await open(first);
  assert.equal((await person.listed()).at(-1), twin);
  await person.sees("#jobs", /uncertain|new scene|rare class/);
  await person.screenshot("review-order");
  await person.push("#alike");
  await person.seesListed([first, twin, dark]);
  await person.page.reload();
  await person.isAt(first);
  await person.sees("#jobs", /distance 0.00[^]*distance 0.00[^]*distance 0.[1-9]/);

  // Its letters are shortcuts anywhere else.
  await person.push("#filters [name=more]");
  await person.page.keyboard.type("metadata.name=1.png corrected=false\n");
  await person.seesListed([dark]);
  await person.isAt(first);
  await person.screenshot("similar");
  await person.press("n");
  await person.isAt(dark);
  await filter(person, "sort", "review");
  await person.seesNo("#jobs [value]:not([aria-current=true])");
  await person.push("#filters [name=more]");
  await person.press("End");
  await person.page.keyboard.type(" colour=red\n");
  await person.sees("#no-jobs", /colour/);
};

exports.ownClasses = async ({ open, saved, jobs: [id], coco, road }) => {
  const person = await open(id);
  await person.push("#open-own-classes");
  await person.push("#own-classes [name=model]");
  await person.page.keyboard.type("ours");
  await person.push("#own-classes [type=checkbox]");
  for (const name of ["sidewalk", "guard rail"]) {
    await person.push("#own-classes .add");
    await person.page.keyboard.type(name);
  }
  await person.page.select(".class-row:last-child select", "other");
  await person.push("#own-classes .primary");
  await person.sees("#own-classes [role=status]", /9 classes.*queued for it: 3/);
  await person.screenshot("own-classes");
  await person.press("Escape");
  await person.sees("#about", /model ours/);
  await person.sees("#classes", /sidewalk[^]*guard rail/);

  await person.press("8");
  await person.click(road);
  await person.sees("#state", /unsaved/);
  await person.push("#open-import");
  await person.page.evaluate((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "coco.json"));
    document.querySelector("#import [type=file]").files = transfer.files;
  }, coco);
  await person.push("#import [type=checkbox]");
  await person.push("#import .primary");
  await person.answer("unsaved", "discard");
  await person.sees(
    "#import [role=status]",
    /1 saved, 0 unchanged, 1 not imported[^]*<b>9.png: No/,
  );
  await person.screenshot("import");
  await person.press("Escape");
  await person.sees("#state", /approved/);
  assert.equal(await person.classAt(road), "guard rail");
  assert.deepEqual((await saved(id)).hints, []);
};

exports.history = async ({ arrive, get, jobs: [id, other], failed }) => {
  const person = await arrive("?show=all");
  const back = () => person.page.evaluate(() => history.back());
  for (const job of [id, other]) {
    await person.push(`#jobs [value="${job}"]`);
    await person.isAt(job);
  }
  await person.press("4");
  await person.click([20, 50]);
  await back();
  await person.answer("unsaved", "");
  await person.idle();
  await person.isAt(other);
  await back();
  await person.answer("unsaved", "discard");
  await person.isAt(id);
  await back();
  await person.sees("#welcome", /Drop/);

  await person.page.evaluate(() => (location.hash = "%no-such-job"));
  await person.sees("#failure", /no such job/);
  await person.push(`#jobs [value="${id}"]`);
  await person.isAt(id);
  await person.seesNo("#failure");
  const picture = await person.picture();
  await person.push(`#jobs [value="${failed}"]`);
  await person.sees("#failure", /same image|identical/);
  assert.doesNotMatch(await person.text("#failure"), /check_pair/);
  assert.notEqual(await person.picture(), picture);
  await person.screenshot("failed");
  await person.push("#delete-job");
  await person.answer("confirm-delete", "delete");
  await eventually(async () => assert.equal((await person.listed()).length, 2));
  assert.equal((await get(`/v1/jobs/${failed}`)).status, 404);
};

exports.tokens = async ({ arrive, jobs: [id], token, uploadToken }) => {
  const person = await arrive(`#${id}`);
  async function give(text) {
    await person.push("#token-text");
    await person.page.keyboard.type(text);
    await person.answer("token", "use");
  }
  await person.sees("#token-reason", /needs an access token/);
  await give("wrong");
  await person.sees("#token-reason", /unknown/);
  await give(uploadToken);
  await person.sees("#token-reason", /only upload/);
  await person.screenshot("token");
  await eventually(async () => {
    if (await person.text("#token[open]")) await person.answer("token", "");
    assert.equal(await person.page.evaluate(() => document.body.ariaBusy), "false");
  });
  await person.sees("#no-jobs", /only upload/);
  assert.doesNotMatch(await person.text("body"), /Bearer|No jobs match/);
  await person.push("#set-token");
  await give(token);
  await person.isAt(id);
  await person.seesListed([id]);
};

exports.downloading = async ({ open, jobs, downloads }) => {
  const person = await open(jobs[0]);
  async function download(...choices) {
    for (const choice of choices) {
      const count = fs.readdirSync(downloads).length;
      await person.page.select("#download", choice);
      await eventually(() => {
        const names = fs.readdirSync(downloads);
        const whole = (name) =>
          /\.(png|json)$/.test(name) && fs.statSync(`${downloads}/${name}`).size;
        assert.ok(names.length > count && names.every(whole));
      });
    }
  }
  await person.press("4");
  await person.click([20, 50]);
  await download("refine/labels.png", "export/coco.json");
  await person.sees("#state", /1 correction, saved/);
  await person.push(`#jobs [value="${jobs[1]}"]`);
  await person.isAt(jobs[1]);
  await download("refine/labels.png", "job/disparity.png");
};

exports.otherResults = async ({ open, saved, jobs: [id], road, expected, files }) => {
  const person = await open(id);
  await person.point(road);
  await person.sees("#hover-disparity", new RegExp(`^${expected.disparity.toFixed(2)} px`));
  assert.ok(expected.disparity < 0);
  assert.deepEqual(await person.texts("#classes .name"), expected.classes);
  await person.press(",");
  await person.click(road);
  await person.press("s", "w");
  await person.sees("#state", /, saved/);
  await person.sees("#legend", /\d/);
  assert.equal((await saved(id)).hints[0].class, expected.classes.at(-1));
  await person.screenshot("other-results");

  await person.drop(files);
  await person.page.waitForSelector("#upload option[value*=cityscapes][value*=fine]");
  await person.page.select("#upload [name=model]", "model=fine&classes=cityscapes");
  await person.push("#upload-send");
  await person.sees("#about", /left\.png.*model fine/);
  assert.deepEqual(await person.texts("#classes .name"), expected.classes);
};

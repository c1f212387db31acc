// "Open a pair".

const assert = require("node:assert/strict");
const { eventually } = require("./person.cjs");

const UPLOAD = /^POST \/v1\/jobs\?/;
const EMPTY = ["", "", "", ""];

exports.dropping = async ({ arrive, get, files: { left, right, calib, pair, bmp }, road }) => {
  const person = await arrive();
  await person.sees("#no-jobs", /no jobs yet/);
  await person.screenshot("empty");
  await person.drop({ "old.png": right, "old.txt": calib });
  for (const name of ["1.png", "2.png"]) await person.drop({ [name]: left });
  assert.deepEqual(await person.form(), ["2.png", "", "old.txt", ""]);
  await person.page.type("#upload [name=options]", "stereo=sgm");
  await person.push("#upload-cancel");

  await person.drop({ "R.png": right });
  await person.drop({ "L.png": left, "calib.txt": calib });
  assert.deepEqual(await person.form(), ["L.png", "R.png", "calib.txt", ""]);
  await person.screenshot("upload");
  await person.push("#upload-send");
  await person.sees("#about", /L\.png.*model/);
  await person.classAt(road);
  await person.sees("#hover-distance", /\d m/);

  await person.push("#open-pair");
  assert.deepEqual(await person.form(), EMPTY);
  await person.drop({ "a_right.png": left, "calib.txt": calib, "b_left.png": left });
  await person.push("#remove-calib");
  assert.deepEqual(await person.form(), ["b_left.png", "a_right.png", "", ""]);
  await person.push("#upload-send");
  await person.sees("#upload-error", /same image|identical/);
  await person.sees("#unchecked-row", /skip the check/);
  assert.doesNotMatch(await person.text("#upload"), /check_pair/);
  await person.screenshot("refused");
  await person.drop({ "left.png": right, "right.bmp": bmp });
  await person.push("#swap");
  await person.push("#upload-send");
  await person.sees("#about", /right\.bmp.*model/);
  await person.classAt(road);
  await person.sees("#hover-distance", /no calibration/);
  await person.page.select("#download", "job/depth.png");
  await person.sees("#messages", /needs a calibration/);

  await person.drop({ "both.mpo": pair });
  await person.push("#upload-send");
  await person.sees("#about", /both\.mpo.*model/);
  await person.seesNo("#messages > .error");
  assert.equal((await get("/v1/jobs")).jobs.length, 3, "the refused pair is not kept");
};

exports.cancelling = async ({ arrive, get, link, files: { left, right, calib } }) => {
  const person = await arrive();
  const files = { "left.png": left, "right.png": right, "calib.txt": calib };
  const stored = async () => (await get("/v1/jobs")).jobs.length;
  async function send(dropped, stage) {
    const call = link.hold(UPLOAD, stage);
    await person.drop(dropped);
    await person.push("#upload-send");
    await call.held;
    return call;
  }
  // More than the sockets hold, so it is still on its way: the page ends the call by itself.
  const large = await send({ ...files, "right.png": 40e6 }, "request");
  await person.sees("#upload-progress", /Sending/);
  await person.push("#upload-cancel");
  await person.idle();
  large.cut();

  const arrived = await send(files, "reply");
  await person.sees("#upload-progress", /100%/);
  assert.equal(await stored(), 1);
  await person.press("Escape");
  await person.seesNo("#upload");
  await eventually(async () =>
    assert.equal(await person.page.$eval("#upload-progress", (e) => e.textContent), ""),
  );
  arrived.release();
  await person.idle();
  assert.equal(await stored(), 0);
  await person.sees("#welcome", /Drop/);

  const lost = await send(files, "reply");
  link.down = true;
  lost.cut();
  await person.sees("#upload-error", /not answering/);
  link.down = false;
  await person.push("#upload-send");
  await person.sees("#about", /left\.png.*model/);
  assert.equal(await stored(), 1);
};

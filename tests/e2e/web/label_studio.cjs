// label_studio.cjs CHROMIUM URL SESSION: makes a smart click on "people" in the middle of a task in
// Label Studio's own editor, as the docs describe it, and submits the annotation.

const { launch } = require("./browsers.cjs");
const { Person } = require("./person.cjs");

const [program, url, session] = process.argv.slice(2);

async function annotate(browser) {
  await browser.setCookie({ name: "sessionid", value: session, domain: "127.0.0.1" });
  const page = await browser.newPage();
  const person = new Person(page, null, "chromium");
  const posted = (pattern) =>
    page.waitForResponse(
      (reply) => pattern.test(reply.url()) && reply.request().method() === "POST",
    );
  page.setDefaultTimeout(200_000);
  // Tall, since the list of regions has rows only for those in view.
  await page.setViewport({ width: 1400, height: 1800 });
  await page.goto(url);
  await page.waitForSelector(".konvajs-content");
  for (const text of ["Auto-Annotation", "Auto-Accept Suggestions"])
    await page.locator(`::-p-text(${text})`).click();
  await page.locator(".lsf-tool_smart").click();
  await page
    .locator("::-p-xpath((//span[contains(@class, 'lsf-label__text')][.='people'])[2])")
    .click();

  const answered = posted(/interactive-annotating/);
  await page.keyboard.down("Control");
  await person.push(".konvajs-content");
  await page.keyboard.up("Control");
  await answered;
  // The answer takes the place of the key point, and unlike it has a score.
  await person.sees(".lsf-tree-treenode:last-child", /people\s+[01]\.\d/);
  await person.screenshot("label-studio");
  await Promise.all([posted(/annotations\?/), page.locator("button ::-p-text(Submit)").click()]);
}

launch("chromium", program)
  .then((browser) => annotate(browser).finally(() => browser.close()))
  .catch((error) => {
    console.error(error);
    process.exit(1);
  });

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { check, grade, render } from "../index.js";
import { requireProgram } from "../reports/tools.fixture.js";

const directory = mkdtempSync(join(tmpdir(), "mutexcheck-"));
const runCommand = (...args) => execFileSync(process.execPath, ["dist/bin/mutexcheck.js", ...args]);
runCommand("playground", "--out", join(directory, "index.html"));
let browser;
let page;
afterAll(async () => {
  await browser?.close();
  rmSync(directory, { recursive: true });
});

const getUrl = (file = "index.html") => pathToFileURL(join(directory, file)).href;

/** Opens `url` with empty storage. The tests share one page, and its heap is small, so that it is quickly exhausted. */
async function openPage(context, url = getUrl()) {
  const args = ["--disable-gpu", "--js-flags=--max-old-space-size=128"];
  browser ??= await chromium.launch({ executablePath: requireProgram(context, "chromium"), args });
  if (page) await page.evaluate(() => localStorage.clear()).then(() => page.goto("about:blank"));
  page ??= await browser.newPage({ offline: true });
  await page.goto(url);
}

const waitForText = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

async function checkSource(source) {
  await page.locator(".cm-content").fill(source);
  await page.keyboard.press("Control+Enter");
}

const createSource = (effect, declarations = "") => `import { defineModel } from "mutexcheck";
export default defineModel({ name: "test" }, (m) => {
  const s = m.shared({ x: 0 }); ${declarations}
  m.process("P").action("step", { effect: () => { ${effect} } });
});`;

async function saveAnswer() {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  return readFileSync(await download.path(), "utf8");
}

async function takeSteps(steps, offset = 0) {
  for (const [index, step] of steps.entries()) {
    await page.locator("#enabled").getByText(step, { exact: true }).click();
    await waitForText("#steps", `${offset + index + 1}. ${step}`);
  }
}

async function copyLink() {
  await page.evaluate(() => (navigator.clipboard.writeText = async (text) => void (globalThis.link = text)));
  await page.click("#share");
  return (await page.waitForFunction("globalThis.link")).jsonValue();
}

const getMarks = () =>
  page.$$eval(".cm-line[data-processes]", (lines) =>
    lines.map((line) => `${line.dataset.processes}: ${line.textContent.trim()}`),
  );
const getReport = () => page.frameLocator("#report iframe");
const getSummaryPattern = async (model) =>
  new RegExp(`^${(await check(model)).states} states. All \\d+ properties: holds`);

test("it opens on Peterson as ordinary code, and a link carries a trace and its selected step", async (context) => {
  await openPage(context);
  await waitForText("#status", await getSummaryPattern("playground/examples/peterson-code.ts"));
  await page.selectOption("#param-memory", "tso");
  await getReport().locator("button[name=back]").click();
  const expectedMarks = ["P1: s.turn = 1 - i;", "P0: while (s.flag[1 - i] && s.turn !== i);"];
  await expect.poll(getMarks, { timeout: 30_000 }).toEqual(expectedMarks);

  await openPage(context, await copyLink());
  await page.click("#consent-accept");
  await waitForText("#status", "The trace in the link violates exclusion");
  await getReport().getByText("Step 7 of 8").waitFor();
  await expect.poll(getMarks, { timeout: 30_000 }).toEqual(expectedMarks);
});

test("manual scheduling of edited code marks the next lines, survives a reload, and saves an answer", async (context) => {
  await openPage(context);
  const source = readFileSync("playground/examples/peterson-code.ts", "utf8").replace(" && s.turn !== i", "");
  await page.locator(".cm-content").fill(source);
  await page.click("#schedule");
  await takeSteps(["P0 try", "P0 run", "P0 run", "P1 try"]);
  expect(await getMarks()).toEqual(["P1 next: s.flag[i] = true;", "P0 next: while (s.flag[1 - i]);"]);
  await page.reload();
  await takeSteps(["P1 run", "P1 run", "P0 run"], 4);
  await waitForText("#judgment", "unfair");
  await takeSteps(["P1 run"], 7);
  await waitForText("#judgment", "A counterexample to progress");
  writeFileSync(join(directory, "lock.ts"), source);
  expect((await grade(join(directory, "lock.ts"), await saveAnswer(), { property: "progress" })).outcome).toBe("pass");
});

test("it reports hidden state and a syntax error at their lines, and stops an infinite loop", async (context) => {
  await openPage(context);
  await checkSource(createSource("s.x = count++ > 5 ? 1 : 0;", "let count = 0;"));
  await waitForText("#status", /^Line 4: .*count/);
  await page.locator(".cm-lintRange-error").first().waitFor();
  await checkSource(`${createSource("s.x = ++total > 5 ? 1 : 0;")} export let total = 0;`);
  await waitForText("#status", /^Line 4: .*total/);
  await checkSource(createSource("s.x = = 1;"));
  await waitForText("#status", /^Line 4: Syntax error/);
  await checkSource(createSource("for (;;);"));
  await page.click("#stop");
  await waitForText("#status", "Stopped.");
  expect(await page.textContent(".cm-content")).toContain("for (;;);");
});

test("code from a link runs only after consent, in an opaque origin", async (context) => {
  await openPage(context);
  await checkSource('throw new Error("origin " + self.origin);');
  await openPage(context, await copyLink());
  await page.locator("#consent").waitFor();
  await page.click("#check");
  expect([page.frames().length, await page.evaluate("localStorage.length")]).toEqual([1, 0]);
  await page.click("#consent-accept");
  await waitForText("#status", "origin null");
});

test("a sheet has no Check button, and an answer from it passes", async (context) => {
  const sheetDirectory = join(directory, "sheet");
  runCommand(
    "homework",
    "hyman",
    "--count",
    "1",
    "--property",
    "exclusion",
    "--format",
    "html",
    "--out",
    sheetDirectory,
  );
  await openPage(context, getUrl("sheet/handout/sheet.html"));
  expect(await page.locator("#check").count()).toBe(0);
  await expect.poll(getMarks, { timeout: 30_000 }).toEqual(["P0 next, P1 next: try: leave the remainder region"]);
  await takeSteps(readFileSync(join(sheetDirectory, "key/exercise-1.txt"), "utf8").trim().split("\n"));
  await waitForText("#judgment", "A counterexample to exclusion");
  const model = join(sheetDirectory, "handout/exercise-1.ts");
  expect((await grade(model, await saveAnswer(), { property: "exclusion" })).outcome).toBe("pass");
});

test("a reload does not repeat an unfinished run, and a run that exhausts memory keeps the page and the text", async (context) => {
  await openPage(context);
  await page.selectOption("#model", "filter");
  await page.fill("#param-n", "60");
  await page.keyboard.press("Enter");
  await page.reload();
  await waitForText("#status", "The last run did not finish");
  expect([await page.inputValue("#param-n"), await page.isDisabled("#stop")]).toEqual(["60", true]);

  // Playwright abandons a page when the process of any frame crashes, so this test reads it by the DevTools protocol.
  const session = await page.context().newCDPSession(page);
  const getText = async (selector) =>
    (await session.send("Runtime.evaluate", { expression: `document.querySelector("${selector}").textContent` })).result
      .value;
  await checkSource("const list = []; for (;;) list.push(Array(1e5).fill(list));");
  page = undefined;
  await expect.poll(() => getText("#status"), { timeout: 60_000 }).toContain("ran out of memory");
  expect(await getText(".cm-content")).toContain("list.push");
});

// Playwright cannot drive Debian's build of Firefox. Puppeteer does, by WebDriver BiDi.
test("in Firefox, it checks ordinary code, stops a loop, and steps through a trace", async (context) => {
  const firefox = await puppeteer.launch({
    browser: "firefox",
    executablePath: requireProgram(context, "firefox-esr"),
  });
  onTestFinished(() => firefox.close());
  const [tab] = await firefox.pages();
  const expectText = (selector, pattern) =>
    expect.poll(() => tab.$eval(selector, (element) => element.textContent), { timeout: 60_000 }).toMatch(pattern);
  await tab.goto(getUrl());
  await expectText("#status", await getSummaryPattern("playground/examples/peterson-code.ts"));
  await tab.select("#param-memory", "tso");
  await expectText(".cm-line[data-processes='P0, P1']", /while/);
  await tab.click("#schedule");
  await expectText("#enabled", /P0 try/);
  await tab.click("#enabled button");
  await expectText(".cm-line[data-processes='P0 next']", /s.flag\[i\] = true/);
  await tab.select("#model", "async-queue-code");
  await expectText("#status", await getSummaryPattern("playground/examples/async-queue-code.ts"));
  await tab.type(".cm-content", "for (;;);");
  await tab.click("#check");
  await tab.click("#stop");
  await expectText("#status", /Stopped/);

  writeFileSync(
    join(directory, "report.html"),
    await render(await check("hyman", { properties: ["exclusion"] }), "html"),
  );
  await tab.goto(getUrl("report.html"));
  await tab.keyboard.press("End");
  await expectText(".step-counter", /^Step (\d+) of \1$/);
});

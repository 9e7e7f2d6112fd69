import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { createTempDirectory } from "../../bin/cli.fixture.js";
import { check, defineModel, render } from "../../index.js";
import {
  SPECIAL_NAMES,
  getSpecialCharacterResult,
  getDuplicationResult,
  getEmptyTraceResult,
  EXPECTED_LITERALS,
  getLongTraceResult,
  getMessageLossResult,
  getPassingResult,
  getLockoutResult,
} from "../results.fixture.js";
import { requireProgram } from "../tools.fixture.js";

let browser;
let page;
afterAll(() => browser?.close());

/** Opens `text` as a local file, offline. A request, error or dialog in the page fails the test. */
async function openPage(context, name, text, viewport = { width: 1300, height: 900 }) {
  const executablePath = requireProgram(context, "chromium");
  browser ??= await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  page ??= await browser.newPage({ offline: true });
  const file = join(createTempDirectory(), name);
  writeFileSync(file, text);
  const url = pathToFileURL(file).href;
  const unexpectedEvents = [];
  page.removeAllListeners();
  page.on("request", (request) => request.url() !== url && unexpectedEvents.push(request.url()));
  page.on("pageerror", (error) => unexpectedEvents.push(error.message));
  page.on("console", (message) => message.type() === "error" && unexpectedEvents.push(message.text()));
  page.on("dialog", (dialog) => (unexpectedEvents.push(dialog.message()), dialog.dismiss()));
  onTestFinished(() => expect(unexpectedEvents).toEqual([]));
  await page.setViewportSize(viewport);
  await page.emulateMedia({ media: "screen" });
  await page.goto(url);
}

const openReport = async (context, result, viewport?) =>
  openPage(context, "report.html", await render(result, "html"), viewport);
const getText = (selector) => page.locator(selector).first().textContent();
const getRows = (selector) =>
  page.$$eval(selector, (rows) =>
    rows.map((row) => [...row.querySelectorAll("th, span")].map((cell) => cell.textContent)),
  );

async function pressKeys(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Whether `locator` lies within the first element that matches `selector`, along one axis. */
async function isInside(locator, selector, start, size) {
  const [inner, outer] = [await locator.boundingBox(), await page.locator(selector).first().boundingBox()];
  return inner[start] >= outer[start] - 1 && inner[start] + inner[size] <= outer[start] + outer[size] + 1;
}

/** Twenty processes, whose long names differ only at the end, take one step each. */
const getRelayResult = () =>
  check(
    defineModel({ name: "relay" }, (m) => {
      const processes = Array.from({ length: 20 }, (_, i) =>
        m.process(`replicated-storage-service-node-${i}`, { isDone: false }),
      );
      for (const [i, process] of processes.entries())
        process.action("finish", {
          when: () => !process.local.isDone && (i === 0 || processes[i - 1].local.isDone),
          effect: () => void (process.local.isDone = true),
        });
      m.invariant("unfinished", () => !processes[19].local.isDone);
    }),
    { properties: ["unfinished"] },
  );

describe("html", () => {
  test("a table row selects its step, and the changed array element and buffered write are readable", async (context) => {
    await openReport(context, await check("hyman", { properties: ["exclusion"] }));
    await page.click("summary");
    await page.locator("tr[data-step]", { hasText: "raise" }).first().click();
    expect(await getText(".title")).toContain("raise");
    expect(await page.locator(".changed mark").allTextContents()).toEqual(["true"]);
    await openReport(context, await check("peterson", { params: { memory: "tso" }, properties: ["exclusion"] }));
    await pressKeys("End");
    expect(await getText(".queues")).toContain("flag[0] = true");
  });

  test("a duplicated message is marked in its channel for one step", async (context) => {
    await openReport(context, await getDuplicationResult());
    const markedSteps = [];
    for (let step = 1; step <= 16; step++) {
      await pressKeys("ArrowRight");
      if (await page.locator(".item", { hasText: "(copy, delivered)" }).count()) markedSteps.push(step);
    }
    expect(markedSteps).toHaveLength(1);
  });

  test("arrow keys select a step, which shows its changes, channels and source line", async (context) => {
    await openReport(context, await getDuplicationResult());
    expect(await getText(".verdicts tr:has(.error)")).toMatch(/^exclusionviolated/);
    expect(await getText(".step-counter")).toBe("Step 0 of 16");
    await pressKeys("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft");
    expect(await getText(".title")).toBe("P0: request");
    expect(await getRows(".variables .changed")).toContainEqual(["P0.clock", "1", "was 0"]);
    expect(await getRows(".queues tbody tr")).toEqual([
      ["P0 → P1", expect.stringMatching(/^try\(/), "was empty"],
      ["P1 → P0", "empty"],
    ]);
    expect(await getText(".source")).toMatch(/ricart-agrawala\.ts:\d+$/);
    expect(await getText(".code")).toContain('"request"');
    await pressKeys("End", "ArrowRight");
    expect(await getText(".step-counter")).toBe("Step 16 of 16");
    expect((await getRows(".variables tbody tr")).filter(([, value]) => value === "C")).toHaveLength(2);
    await pressKeys("Home");
    expect(await getRows(".changed")).toEqual([]);
  });

  test("a step that is declared on several lines is shown with its statement", async (context) => {
    await openReport(context, await getDuplicationResult());
    await pressKeys("End");
    expect(await page.locator(".code > *").allTextContents()).toEqual([
      "user.crit({",
      "  when: () => me.oks.size === n - 1,",
      "  effect() {",
      expect.any(String),
      expect.any(String),
      "  },",
      "});",
    ]);
    expect(await getText(".code mark")).toBe("user.crit({");
  });

  test("with 20 processes, the view follows the row, the lane and the changed variable", async (context) => {
    await openReport(context, await getRelayResult(), { width: 1000, height: 500 });
    const laneNames = await page.locator(".lane-header text").allTextContents();
    expect(new Set(laneNames.filter((name) => name.includes("…"))).size).toBe(20);
    for (const [key, laneIndex] of [["End", 19], ["Home"], ["ArrowRight", 0]]) {
      await pressKeys(key);
      if (laneIndex === undefined) continue;
      expect(await isInside(page.locator(".cursor"), ".diagram", "y", "height")).toBe(true);
      expect(await isInside(page.locator(".changed").first(), ".state", "y", "height")).toBe(true);
      expect(await isInside(page.locator(".lane-header text").nth(laneIndex), ".diagram", "x", "width")).toBe(true);
    }
  });

  test("captions fit at 1920 px, and the keyboard scrolls to them in a narrow window", async (context) => {
    await openReport(context, await getDuplicationResult(), { width: 1920, height: 1000 });
    const getHiddenWidth = () =>
      page.$eval(".diagram", (view) => view.scrollWidth - view.clientWidth - view.scrollLeft);
    expect(await getHiddenWidth()).toBe(0);
    await page.setViewportSize({ width: 600, height: 900 });
    expect(await getHiddenWidth()).toBeGreaterThan(0);
    await pressKeys(...Array(6).fill("Shift+ArrowRight"));
    expect([await getHiddenWidth(), await getText(".step-counter")]).toEqual([0, "Step 0 of 16"]);
  });

  test("arrow keys move the visible trace, even if another has the focus", async (context) => {
    await openReport(context, await check("peterson", { params: { bug: "no-turn" } }), { width: 1300, height: 500 });
    await page.locator("button[name=next]").first().click();
    await page
      .locator(".stepper")
      .last()
      .evaluate((element) => element.scrollIntoView());
    await pressKeys("End");
    const counters = await page.locator(".step-counter").allTextContents();
    expect([counters[0], counters.at(-1)]).toEqual([
      expect.stringMatching(/^Step 1 of/),
      expect.stringMatching(/^Step (\d+) of \1\b/),
    ]);
  });

  test("after Back, the slider agrees with the step", async (context) => {
    await openReport(context, await getDuplicationResult());
    await pressKeys("ArrowRight", "ArrowRight");
    await page.goto("about:blank");
    await page.goBack();
    expect(await getText(".step-counter")).toBe(`Step ${await page.locator("input").first().inputValue()} of 16`);
  });

  test("the loop wraps around, a click selects a step, and changes are marked without color", async (context) => {
    await openReport(context, await getLockoutResult());
    await pressKeys("End");
    await page.click("button[name=next]");
    expect(await getText(".step-counter")).toBe("Step 2 of 5, in the loop");
    await page.click(".rows text:text-is('crit')");
    expect(await getText(".title")).toBe("P0: crit");
    expect(await page.$eval(".changed th", (th) => getComputedStyle(th, "::before").content)).toBe('"▶"');
  });

  test("names are escaped", async (context) => {
    await openReport(context, await getSpecialCharacterResult());
    await pressKeys("End", "ArrowLeft");
    const text = await page.$eval("body", (body) => {
      for (const script of body.querySelectorAll("script")) script.remove();
      return body.textContent;
    });
    for (const literal of EXPECTED_LITERALS) expect(text).toContain(literal);
    expect(await page.title()).toContain(SPECIAL_NAMES.model);
    expect(await page.locator("img, .item b").count()).toBe(0);
  });

  test("on a narrow viewport, the page does not overflow and every lane is visible", async (context) => {
    await openReport(context, await getDuplicationResult(), { width: 360, height: 740 });
    await page.click("summary");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
    const { x, width } = await page.locator(".lane-header rect").last().boundingBox();
    expect(x + width).toBeLessThanOrEqual(360);
    expect(await page.getByText("no two users are in the critical region at once").first().isVisible()).toBe(true);
    const getZoom = () => page.$eval(".rows", (rows) => Number(rows.style.zoom));
    expect(await getZoom()).toBeLessThan(1);
    await page.setViewportSize({ width: 740, height: 360 });
    await expect.poll(getZoom).toBe(1);
  });

  test("the print layout has the entire diagram and no controls", async (context) => {
    await openReport(context, await getDuplicationResult(), { width: 700, height: 300 });
    await page.emulateMedia({ media: "print" });
    expect(await page.isVisible(".panel")).toBe(false);
    const overflow = await page.$eval(".diagram", (view) => [
      view.scrollHeight - view.clientHeight,
      view.scrollWidth - view.clientWidth,
    ]);
    expect(overflow).toEqual([0, 0]);
  });

  test("a trace of 2,000 steps scrolls to the selected step, and prints as a table", async (context) => {
    await openReport(context, await getLongTraceResult());
    await pressKeys("End");
    expect(await getRows(".variables .changed")).toEqual([["pingCount", "2000", "was 1999"]]);
    const [cursor, view] = [await page.locator(".cursor").boundingBox(), await page.locator(".diagram").boundingBox()];
    expect(cursor.y).toBeGreaterThan(view.y);
    expect(cursor.y + cursor.height).toBeLessThan(view.y + view.height);
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    await page.emulateMedia({ media: "print" });
    expect([await page.isVisible("figure"), await page.isVisible(".steps")]).toEqual([false, true]);
  });

  test("key presses work on a result with no trace, or with an empty trace", async (context) => {
    await openReport(context, await getPassingResult());
    await pressKeys("ArrowRight");
    expect(await page.locator("section").count()).toBe(0);
    expect(await getText("h1 + p")).toMatch(/^There is no trace to show. Results: holds \(\d+\)/);
    await openReport(context, await getEmptyTraceResult());
    await pressKeys("ArrowRight");
    expect(await getText(".step-counter")).toBe("Step 0 of 0");
  });
});

test("no text in a diagram overflows the image or overlaps other text", async (context) => {
  for (const result of [
    await getDuplicationResult(),
    await getMessageLossResult(),
    await getLockoutResult(),
    await getSpecialCharacterResult(),
  ]) {
    await openPage(context, "diagram.svg", await render(result, "svg"));
    const misplacedTexts = await page.evaluate(() => {
      const svgBox = document.documentElement.getBoundingClientRect();
      const texts = [...document.querySelectorAll("text")].map((text) => ({ text, box: text.getBoundingClientRect() }));
      const boxesOverlap = (a, b) =>
        a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
      return texts
        .filter(
          ({ box }, i) =>
            box.left < 0 || box.right > svgBox.right || texts.slice(0, i).some((other) => boxesOverlap(box, other.box)),
        )
        .map(({ text }) => text.textContent);
    });
    expect(misplacedTexts).toEqual([]);
  }
});

test("Mermaid renders each kind of trace, with names escaped", async (context) => {
  await openPage(context, "blank.html", "<!doctype html><title>Mermaid</title>");
  await page.addScriptTag({ path: createRequire(import.meta.url).resolve("mermaid/dist/mermaid.min.js") });
  const renderWithMermaid = async (result) =>
    page.evaluate(
      async (source) => {
        document.body.innerHTML = (await mermaid.render(`diagram${source.length}`, source)).svg;
        // Mermaid wraps text at spaces, with one tspan for each line.
        return [...document.querySelectorAll(":is(text, tspan):not(:has(tspan))")]
          .map((text) => text.textContent)
          .join(" ");
      },
      await render(result, "mmd"),
    );
  const text = await renderWithMermaid(await getSpecialCharacterResult());
  for (const literal of EXPECTED_LITERALS) expect(text).toContain(literal);
  expect(await renderWithMermaid(await getDuplicationResult())).toMatch(/ok.*, a copy[^]*in transit/);
  expect(await renderWithMermaid(await getMessageLossResult())).toMatch(/try.*, lost/);
  expect(await renderWithMermaid(await getLockoutResult())).toContain("steps 2 to 5 repeat forever");
  expect(await renderWithMermaid(await getPassingResult())).toContain("There is no trace to show.");
  expect(await renderWithMermaid(await getEmptyTraceResult())).toContain("never is violated");

  const truncated = await render(await getLongTraceResult(), "mmd");
  expect(truncated.length).toBeLessThan(50_000);
  expect(truncated).toMatch(/Steps \d+ to 2000 are omitted/);
  expect(await page.evaluate((source) => mermaid.parse(source), truncated)).toMatchObject({ diagramType: "sequence" });
});

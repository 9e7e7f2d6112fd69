import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createTempDirectory } from "../../bin/cli.fixture.js";
import { grade, homework, homeworkFiles } from "../../index.js";
import { createListing } from "./listing/listing.js";

describe("a listing", () => {
  const getListingBody = (body, params = {}) => {
    const source = `import { defineModel, part } from "mutexcheck";
      export default defineModel({ name: "x", describe: "reveals the bug" }, (m, { bug, fast, n }) => { ${body} });`;
    const listing = createListing(source, "e", { bug: "lax", fast: false, n: 2, ...params }, []);
    return /=> \{(.*)\}\);$/.exec(listing.replace(/\s+/g, " ").trim())[1].trim();
  };

  test.each([
    ['if (bug === "lax") m.a(); else m.b(); /* the fault */', "m.a();"],
    ['function repair() { repair(); part(); } if (bug !== "lax") repair(); m.a(n);', "m.a(n);"],
    ['const careful = !["lax", "slow"].includes(bug); m.a(() => m.x || (careful && m.y));', "m.a(() => m.x);"],
    ['const only = (x) => (bug === "lax" ? undefined : x); m.a({ one: only(1), two: 2 });', "m.a({ two: 2 });"],
    ['m.exit({ effect: () => bug !== "lax" && m.free() });', "m.exit();"],
    ["m.a({ ...(fast && { one: 1 }), ...(fast ? {} : { two: 2 }) });", "m.a({ two: 2 });"],
    ['m.a(() => { m.b(); if (m.x || bug === "lax") return; m.c(); });', "m.a(() => { m.b(); });"],
    ['switch (bug) { case "none": m.a(); break; case "lax": m.b(); default: m.c(); }', "m.b(); m.c();"],
    ['m.a(() => (part() || bug === "lax" ? 1 : 2));', "m.a(() => (part(), 1));"],
    [
      "type A = number; type B = A[]; type C = string; m.a((x: B) => x as B);",
      "type A = number; type B = A[]; m.a((x: B) => x as B);",
    ],
    ["m.a((fast) => (fast ? 1 : 2));", "m.a(fast => fast ? 1 : 2);"],
    ['const lax = () => m.a(); m.b(bug === "lax" ? lax : m.c);', "const part = () => m.a(); m.b(part);"],
  ])("of %s", (body, expected) => {
    expect(getListingBody(body)).toBe(expected);
  });

  test("is rejected if it would name the bug", () => {
    expect(() => getListingBody('part({ skipCheck: bug === "lax" });')).toThrow(/flag/);
    expect(() => getListingBody("m.a(TABLE[bug]);")).toThrow(/still contain "bug"/);
  });
});

test("each key passes against its listing, no key solves another exercise, and the handout does not name a bug", async () => {
  const models = ["peterson", "test-and-set", "ticket"];
  const result = await homework(models, { count: 4, seed: 2 });
  const files = await homeworkFiles(result);
  const directory = createTempDirectory(
    Object.fromEntries(result.exercises.map(({ task }) => [task.file, task.listing])),
  );
  const handout = Object.keys(files)
    .flatMap((name) => (name.startsWith("handout/") ? files[name] : []))
    .join("\n");
  expect(new Set(result.exercises.map(({ task }) => task.algorithm))).toEqual(new Set(models));
  expect(handout).not.toMatch(/\bbug\b|\/\/|swapped|no-turn|plain-?increment|test-then-set/i);
  for (const { task, key } of result.exercises) {
    for (const other of result.exercises) {
      const { outcome } = await grade(other.key.origin.model, key.answer, {
        property: other.task.property,
        params: other.key.origin.params,
      });
      expect(outcome).toBe(other.task === task ? "pass" : "fail");
    }
    const answer = files[`key/${task.name}.txt`];
    expect((await grade(join(directory, task.file), answer, { property: task.property })).outcome).toBe("pass");
    for (const { action } of key.trace.steps) expect(files["handout/sheet.md"]).toContain(`\`${action}\``);
  }
});

test("the seed determines the exercises", async () => {
  const getParams = async (seed) => (await homework(["peterson"], { count: 1, seed })).exercises[0].key.origin.params;
  const paramsBySeed = [await getParams(1), await getParams(2), await getParams(3)];
  expect(await getParams(1)).toEqual(paramsBySeed[0]);
  expect(new Set(paramsBySeed.map((params) => JSON.stringify(params))).size).toBeGreaterThan(1);
});

test("too few exercises are an error", async () => {
  await expect(homework(["hyman"], { count: 9 })).rejects.toThrow(/only \d of 9 distinct exercises/);
});

const SPECIAL_CHARACTER_MODEL = String.raw`import { defineModel } from "mutexcheck";
export default defineModel({ name: "a_b & 100% </script>", params: { bug: { default: "none", choices: ["none", "eager"] } } }, (m, { bug }) => {
  const p = m.process("进程_1; =1+1", { done: false, note: "\\end{code} ${"```"} ~^#$" });
  p.action("go \x1b[31m& 5%", { effect: () => (p.local.done = bug === "eager") });
  m.invariant("not_done %", () => !p.local.done);
});`;

test("names are escaped in Markdown and LaTeX", async (context) => {
  const result = await homework([join(createTempDirectory({ "mine.ts": SPECIAL_CHARACTER_MODEL }), "mine.ts")], {
    count: 1,
  });
  const [markdown, latex] = [await homeworkFiles(result, "md"), await homeworkFiles(result, "tex")];
  expect(markdown["handout/sheet.md"]).toContain(String.raw`a\_b \& 100% \</script\>`);
  expect(markdown["handout/sheet.md"]).toContain("````text");
  expect([...Object.values(markdown), ...Object.values(latex)].join()).not.toContain("\x1b");
  const cwd = createTempDirectory({ "sheet.tex": latex["handout/sheet.tex"], "key.tex": latex["key/key.tex"] });
  for (const file of ["sheet.tex", "key.tex"]) {
    const { error, status, stdout } = spawnSync("pdflatex", ["-draftmode", "-halt-on-error", file], {
      cwd,
      encoding: "utf8",
    });
    if (error && !process.env.CI) context.skip("pdflatex is not installed");
    expect(status, stdout).toBe(0);
  }
});

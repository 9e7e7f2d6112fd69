import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { createTempDirectory } from "../bin/cli.fixture.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const NPM_CONFIG = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

const USER_FILES = {
  "package.json": '{ "name": "user", "private": true, "type": "module" }',
  "tsconfig.json": JSON.stringify({
    compilerOptions: { strict: true, module: "nodenext", target: "es2023", noEmit: true, skipLibCheck: true },
  }),
  "names.ts": "export const getUserName = (i: number): string => `P${i}`;",
  "lock.ts": `import { defineModel, memory, mutex, program, range, testAndSet } from "mutexcheck";
    import { getUserName } from "./names.js";
    export default defineModel({ name: "spin", params: { n: 2 } }, (m, { n }) => {
      const s = memory(m, { locked: false });
      const lock = mutex(m);
      // @ts-expect-error The state is typed.
      const typeError = () => s.lokced;
      for (const i of range(n))
        program(m, lock.user(getUserName(i)), {
          trying: { acquire: { until: () => !testAndSet(s, "locked") } },
          exit: { release: () => { s.locked = false; } },
        });
    });`,
  "mutexcheck.config.ts": `import { defineConfig } from "mutexcheck";
    export default defineConfig({ checks: [{ model: "lock.ts", expect: { "lockout-freedom": "violated" } }] });`,
  "lock.test.ts": `import { check } from "mutexcheck";
    import "mutexcheck/vitest";
    import { expect, test } from "vitest";
    import lock from "./lock.js";
    test("the lock", async () => {
      const result = await check(lock);
      expect(result).toSatisfyProperties("exclusion");
      expect(() => expect(result).toSatisfyProperties()).toThrow("acquire");
      // @ts-expect-error A property name is required.
      const typeError = () => expect(result).toViolate();
    });`,
};

function runProcess(cwd, command, args) {
  const env = {
    ...process.env,
    ...NPM_CONFIG,
    GITHUB_ACTIONS: undefined,
    GITHUB_STEP_SUMMARY: undefined,
    NO_COLOR: "1",
  };
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, env, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

function expectSuccess(cwd, command, args) {
  const { status, output } = runProcess(cwd, command, args);
  expect(status, output).toBe(0);
  return output;
}

/** Copies the sources to a temporary directory, because concurrent tests use this checkout's dist. */
function copySources() {
  const copyDirectory = createTempDirectory();
  cpSync(ROOT, copyDirectory, {
    recursive: true,
    filter: (path) => !["node_modules", "dist", ".git"].includes(basename(path)),
  });
  return copyDirectory;
}

test("the package contains only runtime files, sources and docs, and installs in an empty directory", () => {
  const [sourceDirectory, projectDirectory] = [copySources(), createTempDirectory(USER_FILES)];
  symlinkSync(join(ROOT, "node_modules"), join(sourceDirectory, "node_modules"));
  const [, commands] = /### In a project[^]*?```sh\n([^]*?)```/.exec(
    readFileSync(join(ROOT, "docs/command.md"), "utf8"),
  );
  expectSuccess(projectDirectory, "sh", ["-ec", commands.replace("../mutexcheck", '"$0"'), sourceDirectory]);

  const installDirectory = join(projectDirectory, "node_modules/mutexcheck");
  const files = readdirSync(installDirectory, { recursive: true, encoding: "utf8" });
  expect(files.filter((file) => /\.(test|fixture)\.|^(dist\/)?bench|^\./.test(file))).toEqual([]);
  expect(files).toEqual(expect.arrayContaining(["LICENSE", "dist/index.d.ts", "dist/index.js.map"]));
  const mappedSources = files
    .filter((file) => file.endsWith(".map"))
    .flatMap((file) =>
      JSON.parse(readFileSync(join(installDirectory, file), "utf8")).sources.map((source) =>
        join(dirname(file), source),
      ),
    );
  // The maps also name the bundled packages and the wrappers of built-in modules.
  const ownSources = mappedSources.filter((file) => !/node_modules|builtin:/.test(file));
  expect(ownSources.filter((file) => !files.includes(file))).toEqual([]);
  expect(existsSync(join(projectDirectory, "node_modules/vitest"))).toBe(false);

  const bin = join(projectDirectory, "node_modules/.bin/mutexcheck");
  const hymanResult = runProcess(projectDirectory, bin, ["check", "hyman", "--json"]);
  expect(hymanResult.status).toBe(1);
  expect(Object.keys(JSON.parse(hymanResult.output).sourceLines)).toEqual([
    "node_modules/mutexcheck/models/shared-memory/hyman.ts",
  ]);
  expect(expectSuccess(projectDirectory, bin, ["init"])).toMatch(
    /wrote +locks\/my-lock\.ts.*\nkept +mutexcheck\.config\.ts/,
  );
  const workflow = readFileSync(join(projectDirectory, ".github/workflows/mutexcheck.yml"), "utf8");
  const script = workflow.match(/(?<=- run: ).*/g).join("\n");
  expect(expectSuccess(projectDirectory, "sh", ["-ec", script])).toContain("lockout-freedom is violated, as expected");

  // The test project uses this checkout's tsc and vitest.
  const tsc = join(ROOT, "node_modules/.bin/tsc");
  expectSuccess(projectDirectory, tsc, ["--ignoreConfig", "--strict", "--noEmit", "locks/my-lock.ts"]);
  symlinkSync(join(ROOT, "node_modules/vitest"), join(projectDirectory, "node_modules/vitest"));
  expectSuccess(projectDirectory, tsc, []);
  expect(expectSuccess(projectDirectory, join(ROOT, "node_modules/.bin/vitest"), ["run"])).toMatch(/Tests +1 passed/);
});

// It installs every development tool, which is too slow for a local run.
test.runIf(process.env.CI)("the README's first command works in a fresh clone", { timeout: 600_000 }, () => {
  const [, command] = /^```sh\n(.*)\n/m.exec(readFileSync(join(ROOT, "README.md"), "utf8"));
  expect(expectSuccess(copySources(), "sh", ["-c", command])).toMatch(/exclusion +holds/);
});

test("the package has no script that npm 12 blocks on installation, and its lockfile has no resolved URL", () => {
  const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(Object.keys(scripts).filter((name) => /^(prepare|(pre|post)?install)$/.test(name))).toEqual([]);
  expect(readFileSync(join(ROOT, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});

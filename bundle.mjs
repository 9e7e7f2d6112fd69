// Joins the modules into a few files, because Node loads modules slowly.
// Catalog models stay files of their own, so that traces can name their lines.
import { chmodSync, globSync, readFileSync, rmSync, writeFileSync, mkdirSync } from "node:fs";
import { isBuiltin } from "node:module";
import { relative, resolve } from "node:path";
import { build } from "esbuild";

/** As deep as checker/host/node, where stack-frames.ts looks for the package from. */
const CHUNKS = "checker/host/bundle";

/** These run before the compile cache is enabled, so they must not import anything large. */
const EXECUTABLE_FILES = ["bin/mutexcheck.ts", "checker/host/node/cache-directory.ts"];

const catalog = {
  name: "catalog",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\// }, ({ path, resolveDir, kind }) => {
      const file = relative("models", resolve(resolveDir, path)).replaceAll("\\", "/");
      const isModel = kind === "dynamic-import" && !/^(\.\.|parts|source)\//.test(file);
      return isModel ? { path: `../../../models/${file}`, external: true } : undefined;
    });
  },
};

/** The packages that most commands load. The others are loaded from node_modules, on demand. */
const BUNDLED_PACKAGES = [
  "@dagrejs/graphlib",
  "acorn",
  "chalk",
  "eslint-scope",
  "fast-string-width",
  "fastest-levenshtein",
  "yargs",
];
const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** An `import` of a built-in module evaluates all its lazy exports, which loads many other modules. */
const lazyBuiltins = {
  name: "lazy-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^[a-z]/ }, ({ path }) =>
      isBuiltin(path) ? { path: path.replace(/^node:/, ""), namespace: "builtin" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("node:${path}");`,
    }));
  },
};

/** Returns the bundled files, by path. */
async function buildForNode(entryPoints, plugins, { write = true } = {}) {
  const { metafile } = await build({
    entryPoints,
    outdir: "dist",
    outbase: ".",
    chunkNames: `${CHUNKS}/[name]-[hash]`,
    bundle: true,
    splitting: true,
    sourcemap: true,
    sourcesContent: false,
    format: "esm",
    platform: "node",
    target: "node26",
    // yargs depends on three copies of string-width, which take 25 ms to initialize.
    alias: { "string-width": "fast-string-width" },
    external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED_PACKAGES.includes(name)),
    plugins: [...plugins, lazyBuiltins],
    metafile: true,
    write,
    logLevel: "warning",
  });
  return metafile.inputs;
}

/**
 * Keeps `entry` and its static imports in one chunk. esbuild makes a chunk for each set of entry points that share
 * code, so this plugin makes every other module import `entry`.
 */
async function createSingleChunkPlugin(entry) {
  const staticImportsOnly = {
    name: "static-imports-only",
    setup(bundler) {
      bundler.onResolve({ filter: /./ }, ({ kind }) => (kind === "dynamic-import" ? { external: true } : undefined));
    },
  };
  const inputs = await buildForNode([entry], [staticImportsOnly], { write: false });
  const unchangedFiles = new Set([...Object.keys(inputs), ...EXECUTABLE_FILES].map((path) => resolve(path)));
  const importStatement = `import ${JSON.stringify(resolve(entry))};`;
  return {
    name: "single-chunk",
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        unchangedFiles.has(path) ? undefined : { loader: "ts", contents: readFileSync(path, "utf8") + importStatement },
      );
    },
  };
}

/** A comment with the license of each package in a bundle. */
function formatLicenses(inputs) {
  const directories = new Set(
    Object.keys(inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
  );
  const files = [...directories].flatMap((directory) => globSync(`${directory}/{LICENSE,license}*`));
  const notices = ["LICENSE", ...files].map((file) => `${file}\n${readFileSync(file, "utf8")}`);
  return `/*\n${notices.join("\n").replaceAll("*/", "* /").replaceAll("\r", "")}*/\n`;
}

rmSync(`dist/${CHUNKS}`, { recursive: true, force: true });
const nodeInputs = {
  ...(await buildForNode(
    ["index.ts", "browser.ts", "matchers.ts", "bin/mutexcheck.ts", "bin/workers/gate-worker.ts"],
    [catalog, await createSingleChunkPlugin("api.ts")],
  )),
  // These need only a small part of the library.
  ...(await buildForNode(
    [...globSync("bin/workers/*.ts", { exclude: ["**/gate-worker.ts"] }), "checker/host/node/compile-module.ts"],
    [],
  )),
};
writeFileSync(`dist/${CHUNKS}/LICENSES`, formatLicenses(nodeInputs));
chmodSync("dist/bin/mutexcheck.js", 0o755);

mkdirSync("dist/playground/bundle", { recursive: true });
const BABEL = "node_modules/@babel/standalone/babel.min.js";
writeFileSync(
  "dist/playground/bundle/compiler.js",
  `${readFileSync(BABEL, "utf8")}\n${formatLicenses({ [BABEL]: {} })}`,
);
for (const name of ["app", "worker"]) {
  const { outputFiles, metafile } = await build({
    entryPoints: [`playground/browser/${name}.ts`],
    alias: { mutexcheck: "./api.ts" },
    tsconfigRaw: {},
    bundle: true,
    format: "esm",
    minify: true,
    target: "es2024",
    metafile: true,
    write: false,
    logLevel: "warning",
  });
  // A catalog model awaits at its top level, which a classic script can do only in a function.
  const script = `(async () => {"use strict";${outputFiles[0].text}})();\n`;
  writeFileSync(`dist/playground/bundle/${name}.js`, script + formatLicenses(metafile.inputs));
}

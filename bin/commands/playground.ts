import { writeFileAtomic } from "../../checker/host/node/files.js";
import { readSourceLines } from "../../checker/host/node/stack-frames.js";
import { list, loadModel } from "../../index.js";
import { escapeControlCharacters } from "../../reports/terminal.js";
import { defineCommand, defineSingleOption, parseString } from "../options.js";
import { validateOutputPath } from "../output-path.js";
import { compileDefaultModel, createPlaygroundPage, readExamples } from "../playground-page.js";
import { print } from "../terminal.js";

export default defineCommand(
  "playground",
  "Write the checker, an editor and the catalog as one HTML file",
  (yargs) =>
    yargs
      .option("out", defineSingleOption("--out", "The file to write (default: playground.html)", parseString))
      .example("$0 playground --out index.html", "A page that works offline"),
  async ({ out = "playground.html" }) => {
    validateOutputPath(out, []);
    const catalog = readExamples();
    for (const { name } of await list())
      catalog[name] = readSourceLines((await loadModel(name)).site()!.file).join("\n");
    writeFileAtomic(
      out,
      await createPlaygroundPage({ title: "mutexcheck", catalog, compiledDefaultModel: compileDefaultModel() }),
    );
    print(`Wrote ${escapeControlCharacters(out)}. Open it in a browser.\n`);
    return 0;
  },
);

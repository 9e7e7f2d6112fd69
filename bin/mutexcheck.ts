#!/usr/bin/env node
import { enableCompileCache } from "node:module";
import { join } from "node:path";
import { getCacheDirectory } from "../checker/host/node/cache-directory.js";

// The compile cache applies only to modules that load after this call.
enableCompileCache(join(getCacheDirectory(), "bytecode"));
const { main } = await import("./cli.js");
await main(process.argv.slice(2));

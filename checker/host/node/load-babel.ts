import { createRequire } from "node:module";
import type { Babel } from "../../syntax/source/compile-source.js";

/** Babel's browser build reads `localStorage` as it loads, which makes Node.js print a warning. */
export function loadBabel(): Babel {
  const descriptor = Object.getOwnPropertyDescriptor(globalThis, "localStorage");
  Reflect.deleteProperty(globalThis, "localStorage");
  try {
    return createRequire(import.meta.url)("@babel/standalone") as Babel;
  } finally {
    if (descriptor) Object.defineProperty(globalThis, "localStorage", descriptor);
  }
}

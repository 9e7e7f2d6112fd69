import type { PlaygroundConfig } from "../config.js";
import { getElement } from "./panels.js";
import { Playground } from "./playground.js";

const readData = (id: string): unknown => JSON.parse(getElement(id).textContent);

const scripts = {
  worker: readData("worker-script") as string,
  getCompiler: () => readData("compiler-script") as string,
};

void new Playground(readData("config") as PlaygroundConfig, scripts).start();

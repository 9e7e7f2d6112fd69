import type { Transition } from "../../checker/interpreter.js";
import type { Model } from "../../checker/model/model.js";
import type { SourceLine } from "../../checker/results/result.js";

/**
 * The line numbers by which an answer may cite a step: those of the sheet if the model has `sheetLines`, and otherwise
 * those of the code that the step runs, or else of the declaration of its action.
 */
export function getStepLines({ sheetLines, bindToFile }: Model, { action, events }: Transition): readonly number[] {
  if (sheetLines) return Object.hasOwn(sheetLines, action.name) ? sheetLines[action.name] : [];
  const accessLines = events.flatMap(({ source }) => (source as Partial<SourceLine> | null | undefined)?.line ?? []);
  // The actions of a lock that is written as ordinary code are not declared in its file.
  const declarationLine = bindToFile ? undefined : action.effect.site()?.line;
  return accessLines.length > 0 || declarationLine === undefined ? [...new Set(accessLines)] : [declarationLine];
}

import type { AsyncState } from "./async-execution.js";

/** The states that are searched for a transition that has not been computed. */
const MAX_SEARCHED_STATES = 64;

interface SearchEntry {
  readonly state: AsyncState;
  /** The input that leads to `state` from the previous entry. */
  readonly input: string;
  readonly previous: SearchEntry | undefined;
}

const listPath = ({ input, previous }: SearchEntry): string[] => (previous ? [...listPath(previous), input] : []);

/** Returns a shortest sequence of known transitions from `start`, followed by an input that has not been tried. */
export function findUntriedInput(start: AsyncState): { path: string[]; state: AsyncState; input: string } | undefined {
  const queue: SearchEntry[] = [{ state: start, input: "", previous: undefined }];
  for (const entry of queue) {
    const { state } = entry;
    for (const input of state.label.enabledInputs) {
      const transition = state.transitions.get(input);
      if (!transition) return { path: listPath(entry), state, input };
      if (queue.length < MAX_SEARCHED_STATES && "target" in transition)
        queue.push({ state: transition.target, input, previous: entry });
    }
  }
  return undefined;
}

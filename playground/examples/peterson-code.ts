// Peterson's lock. Each read or write of `s` is one step.
// To break it, swap lines 8 and 9, or set memory to tso.
import { defineLock } from "mutexcheck";

export default defineLock({ name: "peterson" }, () => ({
  shared: () => ({ flag: [false, false], turn: 0 }),
  acquire(s, i) {
    s.flag[i] = true;
    s.turn = 1 - i;
    while (s.flag[1 - i] && s.turn !== i);
  },
  release(s, i) {
    s.flag[i] = false;
  },
}));

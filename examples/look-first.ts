import { defineModel, memory, mutex, program } from "mutexcheck";

// prettier-ignore
export default defineModel({ name: "look-first" }, (m) => {
  const s = memory(m, { flag: [false, false] });
  const lock = mutex(m);
  for (const [i, j] of [[0, 1], [1, 0]])
    program(m, lock.user(`P${i}`), {
      trying: {
        wait: { until: () => !s.flag[j] },
        raise: () => { s.flag[i] = true; },
      },
      exit: { lower: () => { s.flag[i] = false; } },
    });
});

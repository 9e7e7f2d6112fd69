import type { Primitive } from "../../../checker/model/values.js";
import { Automaton, type AutomatonState, listInputs, type Transition } from "../automaton.js";
import { GrowthDetector } from "../growth-detector.js";
import type { LockSource } from "../lock-instance.js";
import { HeapEncoder } from "../realm/heap-encoder.js";
import { listHeapVariables } from "../realm/heap-variables.js";
import type { ThreadEvent, ThreadLabel } from "./operation.js";
import type { SharedLayout } from "./shared-layout.js";
import { ThreadExecution, type ThreadSnapshot } from "./thread-execution.js";

type Output = readonly ThreadEvent[];
type State = AutomatonState<ThreadLabel, Output>;

/** One in this many new states is examined for growth. */
const GROWTH_SAMPLE_INTERVAL = 4;
/** An offset that changes a timestamp in seconds as well, and one that is truncated to 32 bits. */
const CLOCK_PROBE_OFFSET = 987_654_321;

const describeStep = ({ label, output }: ThreadSnapshot): string => JSON.stringify([label.operation, output]);

/** The states of one thread. Its first input is its index, and each other input is the result of an operation. */
export class ThreadAutomaton extends Automaton<ThreadLabel, Output> {
  private readonly growthDetector: GrowthDetector;
  /** It is fixed before the first state is encoded, although a module can still be loaded later. */
  private readonly usesThreadId: boolean;
  private stateCount = 0;

  constructor(
    private readonly source: LockSource,
    private readonly layout: SharedLayout,
  ) {
    super();
    this.usesThreadId = source.table.usesThreadId;
    const userCount = source.params.n as number;
    this.growthDetector = new GrowthDetector({ valueCount: 128 + 2 * userCount, size: 32 + 2 * userCount });
  }

  protected computeTransition(state: State, input: Primitive): Transition<ThreadLabel, Output> {
    const inputs = [...listInputs(state), input];
    return this.createExecution(inputs).run((snapshot) => {
      const { runtime, roots, prefix, label, output } = snapshot;
      // Each thread has a clock of its own, which is valid only if its operations do not depend on the absolute time.
      const isClockShared =
        label.readsClock &&
        describeStep(snapshot) !== this.createExecution(inputs, CLOCK_PROBE_OFFSET).run(describeStep);
      if (isClockShared)
        runtime.reject("a timestamp in shared data", "A thread may use the clock only to measure a duration.");
      const encoding = new HeapEncoder(runtime, this.source.table.shapes).encode(roots);
      return { target: this.internState(encoding, prefix, () => label), output };
    });
  }

  protected detectGrowth(state: State): void {
    if (this.stateCount++ % GROWTH_SAMPLE_INTERVAL !== 0) return;
    const execution = this.createExecution(listInputs(state));
    this.growthDetector.addSample(execution.run(({ runtime, roots }) => listHeapVariables(runtime, roots)));
  }

  private createExecution(inputs: readonly Primitive[], clockOffset = 0): ThreadExecution {
    return new ThreadExecution(this.source, this.layout, inputs, { usesThreadId: this.usesThreadId, clockOffset });
  }
}

import type { System } from "../model/system.js";
import type { MissingKeyMonitor } from "./missing-keys.js";
import type { Writes } from "./rule-set.js";
import { type CompiledStateLoader, compileStateLoader } from "./state-loader.js";
import type { StateView } from "./state-view.js";

/** A predicate that reads this many cells is faster on plain objects than through proxies. */
const MIN_PREDICATE_READ_COUNT = 6;
/** In a state with at most this many variables, every predicate is faster on plain objects. */
const MAX_SMALL_STATE_SIZE = 16;
/** Costs relative to the comparison of one primitive: of a container, of a run through proxies, and of each read in it. */
const COST = { container: 25, proxyRun: 200, proxyRead: 40 };

/** The build of a model that has no proxies. Its accesses are fast, but finding its writes takes a scan of the state. */
export class PlainBuild {
  /** Whether the current state has been loaded, and not yet compared with the live objects. */
  isLoaded = false;
  private loader?: CompiledStateLoader;
  private readonly variableCount: number;
  private readonly scanCost: number;

  constructor(
    readonly system: System,
    readonly view: StateView,
    readonly state: Int32Array,
    private readonly missingKeys: MissingKeyMonitor,
  ) {
    const nodes = [...new Set(view.cellNodes)];
    this.variableCount = nodes.length;
    this.scanCost = nodes.reduce((sum, { initialKind }) => sum + (initialKind ? COST.container : 1), 0);
  }

  /** `readCount` is the number of cells that the closure is expected to read. */
  isFasterForPredicate(readCount: number): boolean {
    return readCount >= MIN_PREDICATE_READ_COUNT || this.variableCount <= MAX_SMALL_STATE_SIZE;
  }

  isFasterForEffect(readCount: number): boolean {
    return this.scanCost <= COST.proxyRun + COST.proxyRead * readCount;
  }

  /** Changes whenever model code does something that only proxies can validate. */
  get unvalidatedOperationCount(): number {
    return this.missingKeys.addedKeyCount + this.system.runner.confinementCount;
  }

  /** Returns false if a retained reference is detached, because only proxies can detect its use. */
  load(): boolean {
    this.loader ??= compileStateLoader(this.view, this.state);
    if (!this.isLoaded) this.loader.load();
    this.isLoaded = true;
    return this.loader.areReferencesAttached();
  }

  /** Returns the changes since `load`, or undefined if a container has changed shape. It may throw in that case too. */
  collectWrites(): Writes | undefined {
    const writes: Writes = [];
    this.isLoaded = false;
    return this.loader!.collectWrites(writes) ? writes : undefined;
  }

  reset(): void {
    this.isLoaded = false;
    this.view.reset();
  }
}

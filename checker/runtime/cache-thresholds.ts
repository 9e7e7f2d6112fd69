/** When the caches of model code change strategy. No result depends on these values, so tests can lower them. */
export interface CacheThresholds {
  /** A rule's miss rate is evaluated once per this many cached runs. */
  readonly missRateWindow: number;
  /** The number of runs of a rule that are cached regardless of its miss rate. */
  readonly warmupRunCount: number;
  /** The number of traversed states before a jump table first gets keys. */
  readonly firstRekeyCount: number;
  /** The number of traversed states, for each shortcut of a jump table, before the shortcuts are refilled. */
  readonly refillFactor: number;
  /** A Set or Map with more values than this is split into a cell for each key. */
  readonly maxCollectionValues: number;
}

export const DEFAULT_CACHE_THRESHOLDS: CacheThresholds = {
  missRateWindow: 512,
  warmupRunCount: 1024,
  firstRekeyCount: 2 ** 15,
  refillFactor: 4,
  maxCollectionValues: 250,
};

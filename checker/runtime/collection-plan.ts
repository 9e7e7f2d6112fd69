/** How a Set, Map or queue is split into cells. */
export interface CollectionPlan {
  /** The number of slots. */
  readonly capacity: number;
  /** Whether its size is stored. A closure that reads the size or iterates needs that. */
  readonly tracksSize: boolean;
  /** Whether a rule may move the elements of a queue without reading them. Such a rule has no fixed writes. */
  readonly movesElements: boolean;
}

/** By the path of a variable. With null, the variable cannot be split. */
export type CollectionPlans = ReadonlyMap<string, CollectionPlan | null>;

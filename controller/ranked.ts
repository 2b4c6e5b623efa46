/** Sorts by each measure in turn, least first. */
export const ranked = <Item>(
  items: readonly Item[],
  ...measures: ((item: Item) => number | boolean)[]
): Item[] =>
  items.toSorted((a, b) => measures.reduce((order: number, of) => order || Number(of(a)) - Number(of(b)), 0));

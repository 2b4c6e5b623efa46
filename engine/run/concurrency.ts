/** Like `Promise.all`, but lets all the work end before it rejects, so that nothing runs on unseen. */
export async function allOf<Result>(work: readonly Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

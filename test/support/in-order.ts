import { afterEach, beforeEach } from "mocha";

/** For tests that each go on from the last. Mocha's `bail` would also drop the suite after another suite's failure. */
export function stopAtFirstFailure() {
  let hasFailed = false;
  beforeEach(function () {
    if (hasFailed) this.skip();
  });
  afterEach(function () {
    if (!this.currentTest?.isFailed()) return;
    hasFailed = true;
    // Mocha's own report may be many minutes away.
    console.error(this.currentTest.err?.message);
  });
}

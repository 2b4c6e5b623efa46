import { afterEach, beforeEach } from "mocha";

/** For tests that each go on from the last. Mocha's `bail` would also drop the suite after another suite's failure. */
export function stopAtFirstFailure() {
  let hasFailed = false;
  beforeEach(function () {
    if (hasFailed) this.skip();
  });
  afterEach(function () {
    hasFailed ||= this.currentTest?.isFailed() ?? false;
  });
}

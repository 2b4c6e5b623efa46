import type { TextMap } from "./objects.ts";

const REQUIREMENT = /^\s*(!?)\s*([\w./-]+)(?:\s*(!=|==?)\s*([\w.-]*)|\s+(in|notin)\s*\((.*)\))?\s*$/;

/** The test that the API server makes for a `labelSelector`. */
export function labelTest(selector: string): (labels?: TextMap) => boolean {
  const requirements = selector === "" ? [] : selector.split(/,(?![^(]*\))/);
  const tests = requirements.map((requirement) => {
    const [, not, key, equality, value, membership, set] = REQUIREMENT.exec(requirement) ?? [];
    if (key === undefined) throw new Error(`"${selector}" is not a label selector`);
    const values = (value ?? set)?.split(",").map((each) => each.trim());
    const negated = not === "!" || equality === "!=" || membership === "notin";
    return (labels: TextMap) =>
      negated !== (Object.hasOwn(labels, key) && (values?.includes(labels[key] ?? "") ?? true));
  });
  return (labels = {}) => tests.every((test) => test(labels));
}

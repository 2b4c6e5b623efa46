import picomatch from "picomatch";

const SHELL_RULES = {
  bash: true,
  dot: true,
  nobrace: true,
  noextglob: true,
  nonegate: true,
  posix: true,
  flags: "s",
};

/** A test for names against a shell wildcard pattern: `*`, `?` and `[a-z]`. */
export function wildcardMatcher(pattern: string): (name: string) => boolean {
  if (!/[*?[]/.test(pattern)) return (name) => name === pattern;
  const matches = picomatch(pattern.replace(/[()|+"]/g, "\\$&"), SHELL_RULES);
  return (name) => matches(name);
}

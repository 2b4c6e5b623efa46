// The PATTERNS of ssh_config(5).

/** Only the latest `*` is ever retried, so no pattern takes long. */
function matchesWildcards(pattern: string, name: string): boolean {
  let [inPattern, inName, star, starEnd] = [0, 0, -1, 0];
  while (inName < name.length) {
    if (pattern[inPattern] === "*") [star, starEnd] = [inPattern++, inName];
    else if (pattern[inPattern] === "?" || pattern[inPattern] === name[inName]) {
      inPattern += 1;
      inName += 1;
    } else if (star < 0) return false;
    else [inPattern, inName] = [star + 1, ++starEnd];
  }
  return /^\**$/.test(pattern.slice(inPattern));
}

/** Whether some pattern matches, and none that begins with `!`. */
export const matchesPatterns = (patterns: readonly string[], name: string) =>
  patterns.some((pattern) => matchesWildcards(pattern, name)) &&
  !patterns.some((pattern) => pattern.startsWith("!") && matchesWildcards(pattern.slice(1), name));

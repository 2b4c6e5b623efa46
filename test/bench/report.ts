export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

/** A Markdown table of each runner's seconds, relative to the first runner's. */
export function table(results: { label: string; seconds: number[] }[]) {
  const baseline = results[0]!;
  const rows = results.map(({ label, seconds }) => [
    label,
    `${median(seconds).toFixed(2)} s`,
    `${Math.min(...seconds).toFixed(2)} to ${Math.max(...seconds).toFixed(2)} s`,
    String(seconds.length),
    `${(median(seconds) / median(baseline.seconds)).toFixed(2)}×`,
  ]);
  const header = ["Runner", "Median", "Range", "Runs", "Relative"];
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]!.length)));
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column]!)).join(" | ")} |`)
    .join("\n");
}

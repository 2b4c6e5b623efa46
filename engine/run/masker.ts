import { entriesOf, isList, isMap, type Value, type ValueMap } from "../values.ts";
import type { RunEvent } from "./events.ts";

export const MASK = "********";
/** The fields of events that can carry text from variables or hosts. */
const TEXT_FIELDS = ["name", "message", "hint", "label", "result", "diffs"];

/** Keeps known secrets out of events. */
export class Masker {
  #secrets: readonly string[] = [];

  add(secret: string): void {
    if (!this.#secrets.includes(secret)) this.addAll([secret]);
  }

  addAll(added: readonly string[]): void {
    const forms = added.flatMap((secret) => {
      // Output is also reported line by line, and values as JSON.
      const lines = secret.split(/\r?\n/).map((line) => line.trim());
      return [secret, JSON.stringify(secret).slice(1, -1), ...lines.filter((line) => line.length >= 8)];
    });
    const secrets = new Set([...this.#secrets, ...forms.filter((form) => form.trim() !== "")]);
    this.#secrets = [...secrets].sort((a, b) => b.length - a.length);
  }

  event(event: RunEvent): RunEvent {
    if (this.#secrets.length === 0) return event;
    const fields = entriesOf(event as ValueMap).filter(([key]) => TEXT_FIELDS.includes(key));
    const masked = Object.fromEntries(fields.map(([key, value]) => [key, this.#value(value)]));
    const task = "task" in event && { task: { ...event.task, name: this.text(event.task.name) } };
    return { ...event, ...masked, ...task };
  }

  text(text: string): string {
    return this.#secrets.reduce((left, secret) => left.replaceAll(secret, MASK), text);
  }

  #value(value: Value): Value {
    if (isList(value)) return value.map((item) => this.#value(item));
    if (isMap(value))
      return Object.fromEntries(entriesOf(value).map(([key, field]) => [key, this.#value(field)]));
    if (typeof value === "number" && this.#secrets.includes(String(value))) return MASK;
    return typeof value === "string" ? this.text(value) : value;
  }
}

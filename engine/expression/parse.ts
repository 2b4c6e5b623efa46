import { KeelsonError } from "../errors.ts";
import { exactly, MAX_NESTING } from "../functions/limits.ts";
import type { CallArgument, Comparison, Operator, Syntax } from "./syntax.ts";
import { stringValue, tokenize, type Token } from "./tokens.ts";

const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null, null: null }),
);
const KEYWORDS = new Set(["and", "or", "not", "in", "is", "if", "else"]);
const COMPARISONS: readonly Comparison[] = ["==", "!=", "<", "<=", ">", ">=", "in"];
/** From the loosest to the tightest. As in Jinja, all of them group from the left. */
const LEVELS: readonly (readonly Operator[])[] = [["+", "-"], ["~"], ["*", "/", "//", "%"], ["**"]];
const NULL: Syntax = { kind: "literal", value: null };

const HINTS = new Map([
  ["&&", "Write 'and'."],
  ["||", "Write 'or'."],
  ["!", "Write 'not'."],
  ["=", "Write '==' to compare."],
  ["'", "Close the quote."],
  ['"', "Close the quote."],
  ["for", "There are no comprehensions: use the map and select filters."],
]);

/** Recursive descent through Jinja's expression grammar, one method a level of precedence. */
class Parser {
  readonly #source: string;
  readonly #tokens: readonly Token[];
  readonly #end: Token;
  #index = 0;
  #depth = 0;

  constructor(source: string) {
    this.#source = source;
    this.#tokens = tokenize(source);
    this.#end = { kind: "end", text: "", start: source.length };
  }

  parse(): Syntax {
    const tree = this.#expression();
    if (this.#peek() !== this.#end) throw this.#unexpected("an operator");
    return tree;
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#index + ahead] ?? this.#end;
  }

  #accept(text: string): boolean {
    if (this.#peek().text !== text) return false;
    this.#index++;
    return true;
  }

  #expect(text: string): void {
    if (!this.#accept(text)) throw this.#unexpected(`'${text}'`);
  }

  #unexpected(wanted: string): KeelsonError {
    const { kind, text, start } = this.#peek();
    const found =
      kind === "end" ? "the end" : `${kind === "string" ? text : `'${text}'`} at character ${start + 1}`;
    const hint = this.#source.includes("{{")
      ? "Write variables without {{ }} inside an expression."
      : HINTS.get(text);
    return new KeelsonError(`Expected ${wanted} but found ${found} of: ${this.#source.trim()}`, { hint });
  }

  #nested(parse: () => Syntax): Syntax {
    if (++this.#depth > MAX_NESTING)
      throw new KeelsonError(`The expression nests more than ${MAX_NESTING} deep`);
    const tree = parse();
    this.#depth--;
    return tree;
  }

  #expression(): Syntax {
    return this.#nested(() => {
      let tree = this.#logical("or");
      while (this.#accept("if")) {
        const condition = this.#logical("or");
        const whenFalse = this.#accept("else") ? this.#expression() : undefined;
        tree = { kind: "if", condition, whenTrue: tree, whenFalse };
      }
      return tree;
    });
  }

  #logical(kind: "or" | "and"): Syntax {
    const operand = () => (kind === "or" ? this.#logical("and") : this.#negation());
    let left = operand();
    while (this.#accept(kind)) left = { kind, left, right: operand() };
    return left;
  }

  #negation(): Syntax {
    if (!this.#accept("not")) return this.#comparison();
    return { kind: "not", operand: this.#nested(() => this.#negation()) };
  }

  #comparison(): Syntax {
    const first = this.#arithmetic(0);
    const links: [Comparison, Syntax][] = [];
    for (;;) {
      const negated = this.#peek(1).text === "in" && this.#accept("not");
      const operator = COMPARISONS.find((symbol) => this.#accept(symbol));
      if (!operator) return links.length > 0 ? { kind: "compare", first, links } : first;
      links.push([negated ? "not in" : operator, this.#arithmetic(0)]);
    }
  }

  #arithmetic(level: number): Syntax {
    const operators = LEVELS[level];
    if (!operators) return this.#filters(this.#signed());
    let left = this.#arithmetic(level + 1);
    for (;;) {
      const operator = operators.find((symbol) => this.#accept(symbol));
      if (!operator) return left;
      left = { kind: "arithmetic", operator, left, right: this.#arithmetic(level + 1) };
    }
  }

  #signed(): Syntax {
    const operator = this.#accept("-") ? "-" : this.#accept("+") ? "+" : undefined;
    if (!operator) return this.#postfix();
    const right = this.#nested(() => this.#signed());
    if (operator === "-" && right.kind === "literal" && typeof right.value === "number") {
      return { kind: "literal", value: 0 - right.value };
    }
    return { kind: "arithmetic", operator, left: { kind: "literal", value: 0 }, right };
  }

  #filters(subject: Syntax): Syntax {
    for (let value = subject; ;) {
      if (this.#accept("|")) {
        const name = this.#dottedName("a filter");
        const args = this.#accept("(") ? this.#arguments() : [];
        value = { kind: "call", style: "filter", name, args: [{ value }, ...args] };
      } else if (this.#accept("is")) {
        const negated = this.#accept("not");
        const name = this.#dottedName("a test");
        value = { kind: "call", style: "test", name, args: [{ value }, ...this.#testArguments()] };
        if (negated) value = { kind: "not", operand: value };
      } else return value;
    }
  }

  /** A test's one argument needs no parentheses: `n is divisibleby 3`. */
  #testArguments(): CallArgument[] {
    if (this.#accept("(")) return this.#arguments();
    const { kind, text } = this.#peek();
    const bare = kind === "symbol" ? text === "[" || text === "{" : kind !== "end" && !KEYWORDS.has(text);
    return bare ? [{ value: this.#postfix() }] : [];
  }

  #dottedName(wanted: string): string {
    const parts = [];
    do {
      if (this.#peek().kind !== "name") throw this.#unexpected(wanted);
      parts.push(this.#peek().text);
      this.#index++;
    } while (this.#accept("."));
    return parts.join(".");
  }

  #separated<Item>(close: string, item: () => Item): Item[] {
    const items = [];
    while (!this.#accept(close)) {
      items.push(item());
      if (this.#peek().text !== close && !this.#accept(",")) throw this.#unexpected(`',' or '${close}'`);
    }
    return items;
  }

  #arguments(): CallArgument[] {
    let named = false;
    return this.#separated(")", () => {
      const { kind, text } = this.#peek();
      if (kind !== "name" || this.#peek(1).text !== "=") {
        if (named) throw this.#unexpected("another named argument");
        return { value: this.#expression() };
      }
      named = true;
      this.#index += 2;
      return { name: text, value: this.#expression() };
    });
  }

  #postfix(): Syntax {
    const { start } = this.#peek();
    for (let target = this.#primary(); ;) {
      const next = this.#peek();
      if (next.text !== "." && next.text !== "[") return target;
      this.#index++;
      const label = `'${this.#source.slice(start, next.start).trim()}'`;
      target = next.text === "." ? this.#attribute(target, label) : this.#subscript(target, label);
    }
  }

  #attribute(target: Syntax, label: string): Syntax {
    const { kind, text: name } = this.#peek();
    if (kind !== "name" && kind !== "number") throw this.#unexpected("a key");
    this.#index++;
    if (this.#accept("(")) {
      return { kind: "call", style: "method", name, args: [{ value: target }, ...this.#arguments()] };
    }
    const key: Syntax = { kind: "literal", value: kind === "number" ? Number(name) : name };
    return { kind: "member", target, key, label };
  }

  #subscript(target: Syntax, label: string): Syntax {
    const bound = () => ([":", "]"].includes(this.#peek().text) ? NULL : this.#expression());
    const start = this.#peek().text === ":" ? NULL : this.#expression();
    const tree: Syntax = this.#accept(":")
      ? { kind: "slice", target, start, stop: bound(), stride: this.#accept(":") ? bound() : NULL }
      : { kind: "member", target, key: start, label };
    this.#expect("]");
    return tree;
  }

  #primary(): Syntax {
    if (this.#accept("(")) return this.#parenthesised();
    if (this.#accept("[")) return { kind: "list", items: this.#separated("]", () => this.#expression()) };
    if (this.#accept("{")) return { kind: "map", entries: this.#separated("}", () => this.#entry()) };
    const { kind, text } = this.#peek();
    if (kind === "string") return this.#strings();
    if (kind === "number") return this.#number(text);
    if (kind !== "name" || KEYWORDS.has(text)) throw this.#unexpected("a value");
    this.#index++;
    const constant = CONSTANTS.get(text);
    if (constant !== undefined) return { kind: "literal", value: constant };
    if (!this.#accept("(")) return { kind: "variable", name: text };
    return { kind: "call", style: "function", name: text, args: this.#arguments() };
  }

  /** Parentheses group, or with a comma make a tuple, which is a list. */
  #parenthesised(): Syntax {
    const items = this.#separated(")", () => this.#expression());
    const [only] = items;
    return only && items.length === 1 && this.#peek(-2).text !== "," ? only : { kind: "list", items };
  }

  #entry(): [Syntax, Syntax] {
    const key = this.#expression();
    this.#expect(":");
    return [key, this.#expression()];
  }

  #strings(): Syntax {
    let value = "";
    for (; this.#peek().kind === "string"; this.#index++) value += stringValue(this.#peek());
    return { kind: "literal", value };
  }

  #number(text: string): Syntax {
    const value = Number(text.replaceAll("_", ""));
    if (/^0+[1-9]\d*$/.test(text)) {
      const hint = `Write '${text}' for text, or 0o${text.slice(1)} for an octal number.`;
      throw new KeelsonError(`The number ${text} cannot start with a zero`, { hint });
    }
    this.#index++;
    const decimal = /^[\d_]+[.eE]/.test(text) && Number.isFinite(value);
    return { kind: "literal", value: decimal ? value : exactly(value) };
  }
}

export const parseExpression = (source: string): Syntax => new Parser(source).parse();

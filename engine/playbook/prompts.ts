import { SCHEME_NAMES } from "../functions/topics/passwords.ts";
import { defer } from "../variables/deferred.ts";
import { oneOrMany, type Node } from "../yaml/node.ts";
import { staticText } from "./context.ts";
import type { Prompt } from "./model.ts";
import { checkNode } from "./problems.ts";

export const PROMPT = {
  type: "object",
  properties: {
    name: { type: "string", pattern: "^[A-Za-z_]\\w*$", description: "The variable to set." },
    prompt: { type: "string", description: "The question. The default is the name." },
    default: { description: "The value if the answer is empty, or if there is no terminal." },
    private: { type: "boolean", default: true, description: "Hide the answer." },
    confirm: { type: "boolean", default: false, description: "Ask twice, until both answers are the same." },
    encrypt: { enum: SCHEME_NAMES, description: "Keep the answer's hash in its place." },
    salt: { type: "string", description: "The hash's salt." },
    salt_size: { type: "integer", minimum: 1, maximum: 16, description: "The length of a random salt." },
    unsafe: { type: "boolean", enum: [true], description: "An answer is never a template." },
  },
  required: ["name"],
  additionalProperties: false,
} as const;

export const loadPrompts = (list: Node | undefined): Prompt[] =>
  oneOrMany(list).map((node) => {
    checkNode(PROMPT, node, "An entry of vars_prompt", "key");
    const name = staticText(node.fields?.get("name") ?? node, "A prompt's name");
    return { name, fields: defer(node), position: node.position };
  });

import { at, didYouMean, KeelsonError } from "../errors.ts";
import { layerOf, type Source } from "../variables/deferred.ts";
import { fieldsOf, oneOrMany, textOf, type Fields, type Node } from "../yaml/node.ts";
import { addHosts } from "./host-range.ts";
import type { Inventory } from "./inventory.ts";

const SECTIONS = ["hosts", "vars", "children"];

/** A section is a map from names to their contents, or else only one name or a list of names. */
function namesIn(section: Node | undefined, subject: string): Fields {
  if (section?.fields) return section.fields;
  return new Map(
    oneOrMany(section).map((name) => [textOf(name, subject), { value: null, position: name.position }]),
  );
}

/** Adds the groups of a YAML inventory. `origin` holds the variables that say where its hosts came from. */
export function addYamlInventory(
  inventory: Inventory,
  root: Node,
  origin: readonly [string, Source][],
): void {
  function addGroup(name: string, node: Node): void {
    const sections = fieldsOf(node, `The group '${name}'`);
    inventory.addGroup(name, layerOf(sections.get("vars"), `'vars' of '${name}'`));
    for (const [key, section] of sections) {
      if (!SECTIONS.includes(key)) {
        const hint = didYouMean(key, SECTIONS) ?? "A group has only 'hosts', 'vars' and 'children'.";
        throw new KeelsonError(`The group '${name}' has no key '${key}'`, {
          position: section.keyPosition,
          hint,
        });
      }
      if (key === "vars") continue;
      for (const [member, contents] of namesIn(section, `Each of '${key}'`)) {
        at(contents.keyPosition ?? contents.position, () => {
          if (key === "hosts") {
            addHosts(inventory, member, name, [
              ...origin,
              ...layerOf(contents, `The variables of '${member}'`),
            ]);
          } else {
            inventory.addChild(name, member);
            addGroup(member, contents);
          }
        });
      }
    }
  }
  for (const [name, node] of fieldsOf(root, "An inventory")) addGroup(name, node);
}

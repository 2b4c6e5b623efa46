import { at, didYouMean, KeelsonError } from "../errors.ts";
import { memo } from "../memo.ts";
import { allLeavesOf, type LeafStep, type Play } from "../playbook/model.ts";
import { checkAhead, collectProblems } from "../playbook/problems.ts";
import type { Surroundings } from "../playbook/project.ts";
import { isList, toText } from "../values.ts";
import { Deferred } from "../variables/deferred.ts";

/** Of handlers with one name, as when a role is used twice: the first in the list that was loaded last. */
const prevailing = (namesakes: readonly LeafStep[]) =>
  namesakes.find(({ context }) => context.ancestry === namesakes.at(-1)?.context.ancestry);

/**
 * The handlers that a notification reaches: one of that name, and those that listen to it.
 * `nameOf` gives a handler's name with its templates rendered.
 */
export function handlersFor(
  notification: string,
  handlers: readonly LeafStep[],
  nameOf: (handler: LeafStep) => string,
): LeafStep[] {
  const namesOf = (handler: LeafStep): string[] => {
    if (handler.name === undefined) return [];
    const name = nameOf(handler);
    return handler.context.role ? [name, `${handler.context.role.name} : ${name}`] : [name];
  };
  const listeners = new Map<unknown, LeafStep[]>();
  for (const handler of handlers.filter(({ context }) => context.topics.includes(notification)))
    memo(listeners, namesOf(handler).at(-1) ?? handler.position, () => []).push(handler);
  const named = handlers.filter((handler) => namesOf(handler).includes(notification));
  const reached = [named, ...listeners.values()].flatMap((namesakes) => prevailing(namesakes) ?? []);
  if (reached.length > 0) return reached;
  const known = handlers.flatMap((handler) => [...namesOf(handler), ...handler.context.topics]);
  throw new KeelsonError(`No handler is called '${notification}' or listens to it`, {
    hint: didYouMean(notification, known),
  });
}

/** Finds misspelt notifications before the run, in the plays whose handlers are all known by then. */
export function checkNotifications(plays: readonly Play[], warn: Surroundings["warn"]): void {
  collectProblems(plays, (play) => {
    const steps = allLeavesOf(play);
    const handlers = steps?.filter(({ context }) => context.inHandler) ?? [];
    if (!steps || handlers.some(({ name }) => name instanceof Deferred)) return [];
    return collectProblems(steps, ({ context, position }) => {
      const notify = context.settings.source("notify");
      if (notify === undefined || notify instanceof Deferred) return [];
      return (isList(notify) ? notify : [notify]).flatMap(
        (name) =>
          checkAhead(context, warn, () =>
            at(position, () => handlersFor(toText(name), handlers, ({ title }) => title)),
          ) ?? [],
      );
    });
  });
}

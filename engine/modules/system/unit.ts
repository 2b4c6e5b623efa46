/** What we know of a systemd unit. */
export interface Unit {
  /** Its LoadState. */
  readonly load: string;
  /** Its ActiveState. */
  readonly activity: string;
  /** What `systemctl is-enabled` says. */
  readonly enablement: string;
}

export interface WantedUnit {
  readonly state?: "started" | "stopped" | "restarted" | "reloaded";
  readonly enabled?: boolean;
  readonly masked?: boolean;
}

export type Verb = "unmask" | "disable" | "mask" | "enable" | "start" | "stop" | "restart" | "reload";

/** Units that have no links of their own, so that enabling or disabling them does nothing. */
export const isUnswitchable = ({ enablement }: Unit): boolean =>
  ["static", "generated", "transient"].includes(enablement);

function stateVerb(state: WantedUnit["state"], { activity }: Unit): Verb | undefined {
  // A service that waits to restart after a crash is "activating".
  const running = ["active", "activating", "reloading", "refreshing"].includes(activity);
  if (state === undefined) return undefined;
  if (state === "stopped") return running || activity === "deactivating" ? "stop" : undefined;
  if (!running) return "start";
  return ({ started: undefined, restarted: "restart", reloaded: "reload" } as const)[state];
}

/** The systemctl commands that are still needed, in order. */
export function verbsFor({ state, enabled, masked }: WantedUnit, unit: Unit): Verb[] {
  const unmask = masked === false && unit.enablement.startsWith("masked");
  const isEnabled = unit.enablement === "enabled";
  const verbs: (Verb | false | undefined)[] = [
    unmask && "unmask",
    // A mask hides whether the unit is enabled.
    enabled === false && (isEnabled || unmask) && "disable",
    masked === true && unit.enablement !== "masked" && "mask",
    enabled === true && !isEnabled && !isUnswitchable(unit) && "enable",
    stateVerb(state, unit),
  ];
  return verbs.filter((verb) => typeof verb === "string");
}

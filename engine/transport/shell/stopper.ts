import { randomUUID } from "node:crypto";
import { KeelsonError } from "../../errors.ts";
import { within } from "../waiting.ts";
import { launch, type Account, type Launched } from "./launch.ts";

/** How long a script has to clean up between TERM and KILL. */
const GRACE_SECONDS = 3;

/**
 * Ends the session of a shell. A shell is replaced as soon as a script leaves something behind, so all that
 * is in its session belongs to the running script, except the processes with our tag and their children,
 * which relay output. The tag also proves that the session is ours, and not a number that was used again.
 */
const stopFunction = ({ pid, tag }: Launched) => `
describe() { read -r line </proc/$1/stat && set -- \${line##*) } && state=$1 parent=$2 group=$3 session=$4; }
tagged() { line=; read -r line </proc/$1/cmdline; case $line in *${tag}*) ;; *) return 1;; esac; }
survey() {
  groups= members=
  for path in /proc/[0-9]*; do
    member=\${path#/proc/}
    describe $member && [ $session = $ours ] && [ $state != Z ] || continue
    case "$groups " in *" -$group "*) ;; *) groups="$groups -$group";; esac
    tagged $member || tagged $parent || members="$members $member"
  done
  [ -n "$members" ]
}
stop() {
  if [ ! -d /proc/self ]; then
    kill -TERM -${pid} && sleep ${GRACE_SECONDS} || return 1
    kill -KILL -${pid}
    return 0
  fi
  describe ${pid} && ours=$session && tagged $ours || return 1
  survey
  for group in $groups; do kill -TERM $group; kill -CONT $group; done
  sleep ${GRACE_SECONDS} >/dev/null & timer=$!
  while survey && describe $timer && [ $state != Z ]; do sleep 0.05; done
  kill $timer
  for attempt in 1 2 3 4 5; do survey || return 0; kill -KILL $members; sleep 0.05; done
  return 1
}`;

/** A second shell, which stops what the first is running as soon as its own input ends, even by our death. */
export class Stopper {
  readonly #own: Launched;
  readonly #timeoutSeconds: number;
  readonly #status: Promise<string>;

  static async arm(account: Account, shell: Launched): Promise<Stopper> {
    return new Stopper(await launch(account, "exec sh 2>/dev/null"), shell, account.transport.timeoutSeconds);
  }

  private constructor(own: Launched, shell: Launched, timeoutSeconds: number) {
    const marker = randomUUID();
    this.#own = own;
    this.#timeoutSeconds = timeoutSeconds;
    this.#status = own.stdout.read(marker, () => {});
    own.link.stdin.write(`${stopFunction(shell)}\ntrap 'stop; echo ${marker} $?' EXIT\n`);
  }

  async fire(): Promise<void> {
    const { link } = this.#own;
    link.stdin.end();
    try {
      const late = () => new KeelsonError("the host did not answer");
      const status = await within(GRACE_SECONDS + this.#timeoutSeconds, this.#status, late);
      if (status !== "0") throw new KeelsonError("not all of its processes could be ended");
    } finally {
      link.close();
    }
  }

  disarm(): void {
    const { link } = this.#own;
    if (link.stdin.writable) link.stdin.write("trap - EXIT\n");
    link.close();
  }
}

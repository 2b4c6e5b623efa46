import { asYaml, manifests } from "../../../controller/install/manifests.ts";
import { outputOf } from "../../lab/commands.ts";
import { sharedApiServer } from "../api-server.ts";

export const INSTALLATION = { namespace: "keelson-system", image: "keelson:test", replicas: 1 };

/** An unknown field is an error, and so is a warning. */
export const APPLY = [
  "apply",
  "--server-side",
  "--force-conflicts",
  "--validate=strict",
  "--warnings-as-errors",
  "-f-",
];

async function install() {
  const server = await sharedApiServer();
  const mustRun = async (args, input?) =>
    outputOf(`kubectl ${args[0]}`, await server.kubectl(args, { input }));
  await mustRun(APPLY, asYaml(manifests(INSTALLATION)));
  await mustRun(["wait", "--for=condition=Established", "crd", "-l", "app.kubernetes.io/name=keelson"]);
  return { ...server, mustRun };
}

let once;

/** The shared API server, with all that `keelson manifests` prints. */
export const installed = () => (once ??= install());

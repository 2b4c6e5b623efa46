import { initDocuments, newConfigurations } from "../config/kubeadm.ts";
import { KUBELET_CERTIFICATE, KUBELET_CONF } from "../host/paths.ts";
import type { Certificate, HostState } from "../host/state.ts";
import type { HostPlan } from "../plan.ts";
import { checkKubeconfig } from "../preflight/kubeconfig.ts";
import {
  checkInspected,
  checkMajority,
  checkName,
  checkOneCluster,
  inTurn,
  namesOf,
  refOf,
} from "../preflight/members.ts";
import { isHolder } from "../preflight/survey.ts";
import { disruptionRefusal } from "../rules/health.ts";
import { OTHER_CLUSTER } from "../rules/membership.ts";
import { always, type Operation } from "./operation.ts";

const DAY_MS = 86_400_000;

const isAuthority = ({ name }: Certificate) => name.endsWith("ca.crt");
const isKubelets = ({ name }: Certificate) => name === KUBELET_CERTIFICATE || name === KUBELET_CONF;
const isKubeadms = (certificate: Certificate) => !isAuthority(certificate) && !isKubelets(certificate);

/** By the host's own clock, which is the one that judges them. */
const expiring = (state: HostState, kind: (certificate: Certificate) => boolean, days = 0) =>
  state.certificates
    .filter(kind)
    .some(
      ({ expires }) => Date.parse(expires) < Date.now() + state.clockOffsetSeconds * 1000 + days * DAY_MS,
    );

export const renewCerts: Operation = {
  name: "renew_certs",
  needsApi: false,
  locks: always,
  async plan(found, findings) {
    const { settings, running, hosts } = found;
    checkInspected(found, findings);
    checkOneCluster(found, findings);
    checkName(found, findings);
    const holders = hosts.filter(isHolder);
    const issuer = holders[0]?.state;
    if (!issuer) findings.refuse([], "No reachable host in control_plane holds a cluster");
    if (!issuer || !settings) return undefined;
    if (expiring(issuer, isAuthority))
      findings.refuse([], "A CA has expired, and Keelson cannot replace one");

    const { caHash } = issuer.kubeadm;
    await checkKubeconfig(found, caHash, findings);
    const members = hosts.flatMap((host) =>
      host.targeted && host.state?.kubeadm.hasKubeletConf ? { ...host, state: host.state } : [],
    );
    const strangers = members.filter(({ state }) => state.kubeadm.caHash !== caHash);
    if (strangers.length > 0) findings.refuse(namesOf(strangers), OTHER_CLUSTER.message, OTHER_CLUSTER.hint);
    const days = settings.renew_within_days ?? Infinity;
    const renewing = members.filter(
      (host) =>
        isHolder(host) &&
        (expiring(host.state, isKubeadms, days) || host.state.begun.includes("renew_certs")),
    );
    // A running kubelet renews its own, until that has expired.
    const stranded = members.filter(({ state }) => expiring(state, isKubelets));
    if (renewing.length > 0) checkMajority(found, findings);

    // These are as good as down already, so no gate holds them back, and they go before any that still serves.
    const expired = renewing.filter(({ state }) => expiring(state, isKubeadms));
    const serving = renewing.filter((host) => !expired.includes(host));
    if (serving.length > 0 && expired.length === 0 && !running) findings.add(found.apiFailures);
    const via = running?.via ?? namesOf(holders);
    const configurations =
      running?.configurations ??
      newConfigurations(settings, issuer.manifestVersions[0] ?? "", issuer.localApi?.endpoint ?? "");
    const plans = [...new Set([...renewing, ...stranded])].map((host): [string, HostPlan] => {
      const node = refOf(host, via, host.state.localApi?.address);
      const renews = renewing.includes(host);
      if (renews && running && expired.length === 0)
        findings.refuse([host.name], disruptionRefusal(running, node));
      const documents = renews
        ? initDocuments(configurations, { name: node.name, address: node.address ?? "" })
        : null;
      return [
        host.name,
        {
          pending: true,
          node,
          ready: false,
          documents,
          expired: expired.includes(host),
          renews_kubelet: stranded.includes(host),
        },
      ];
    });
    return {
      cluster: {
        // The operator's kubeconfig comes from the first, so that has to be one with new credentials.
        via: [...new Set([...namesOf(renewing), ...via])],
        configuration: configurations.cluster,
      },
      hosts: Object.fromEntries(plans),
      headline: plans.length > 0 ? "Renew the certificates" : `No certificate expires within ${days} days`,
      steps: [
        ...(stranded.length > 0
          ? [`${namesOf(stranded).join(", ")}: replace kubelet's expired certificate`]
          : []),
        ...(expired.length > 0
          ? [`${inTurn(expired)}: renew what has expired, and restart the control plane`]
          : []),
        ...(serving.length > 0 ? [`${inTurn(serving)}: renew, and restart the control plane`] : []),
      ],
    };
  },
};

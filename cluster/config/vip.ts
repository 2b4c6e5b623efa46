// The virtual IP is held by a keepalived of our own, so that one which the host already runs is not disturbed.
import { sh } from "../../engine/transport/script.ts";
import { ENVIRONMENT } from "../host/paths.ts";
import type { HostState, InterfaceAddress } from "../host/state.ts";
import { LOCAL_KUBECTL } from "../host/static-pods.ts";
import type { HostFile } from "../plan.ts";
import type { ClusterSettings } from "../settings.ts";

export const VIP_SERVICE = "keelson-vip";
const CONFIG = "/etc/keepalived/keelson.conf";
// It has to be run directly: keepalived drops a check that starts with a link such as /bin/sh, and
// SELinux lets keepalived run only the programs in this folder unconfined.
const CHECK = "/usr/libexec/keepalived/keelson-api-ready";

/** Whether the host takes its turn at the virtual IP. */
export const holdsVip = (state: HostState | undefined): boolean => state?.ownedFiles[CONFIG] !== undefined;

const UNIT = `[Unit]
Description=The Kubernetes API's virtual IP
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=/usr/sbin/keepalived --dont-fork --vrrp --use-file=${CONFIG} --pid=/run/keepalived-keelson.pid --vrrp_pid=/run/keepalived-keelson-vrrp.pid
KillMode=mixed
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
`;

/**
 * Every control plane has the same priority and none preempts, so the address moves only when its holder fails.
 * VRRP's multicast needs no list of peers, so a new control plane changes no other host.
 */
export function vipFiles(settings: ClusterSettings, { device, address }: InterfaceAddress): HostFile[] {
  const vip = settings.control_plane_vip;
  if (!vip) return [];
  const config = `global_defs {
  script_user root
  enable_script_security
  max_auto_priority -1
}
vrrp_script api_ready {
  script "${CHECK}"
  interval 2
  timeout 6
  fall 2
  rise 1
  init_fail
}
vrrp_instance keelson {
  state BACKUP
  nopreempt
  interface ${device}
  mcast_src_ip ${address}
  virtual_router_id ${settings.control_plane_vip_router_id ?? (Number(vip.split(".")[3]) || 255)}
  priority 100
  advert_int 1
  virtual_ipaddress {
    ${vip}/32
  }
  track_script {
    api_ready
  }
}
`;
  const check = sh`#!/bin/sh\n${ENVIRONMENT}\nexec ${LOCAL_KUBECTL} --request-timeout 5s get --raw /readyz >/dev/null 2>&1\n`;
  return [
    { path: CONFIG, content: config, service: VIP_SERVICE },
    { path: CHECK, content: check.source, service: "none" },
    { path: `/etc/systemd/system/${VIP_SERVICE}.service`, content: UNIT, service: VIP_SERVICE },
  ];
}

# The reads that the reference workload makes on a converged host, by the plainest shell that makes
# them all. It decides nothing, and fails if anything is missing.
set -e
cd /opt/workload
look() { stat -c '%F %a %U %G %s' "$1"; }
look_inside() { look "$1" && sha256sum "$1"; }

uname -a
cat /etc/os-release /proc/meminfo /proc/cpuinfo /proc/mounts
ip address
for name in bin etc etc/conf.d lib log run; do look $name; done
for name in runtime network storage logging metrics limits; do look_inside etc/conf.d/$name.conf; done
for name in agent proxy exporter audit; do look_inside etc/$name.conf; done
look_inside bin/probe
readlink bin/health
for _ in 1 2 3 4; do cat etc/sysctl.conf; done
look lib/initialized
uname -r
for name in disk memory network clock cgroups swap; do bin/health $name; done
look_inside lib/kernel
base64 etc/agent.conf
for name in old.pid old.sock; do test ! -e run/$name; done
systemctl show --property=ActiveState,UnitFileState ssh
echo finished

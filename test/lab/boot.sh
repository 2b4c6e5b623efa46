#!/bin/bash
# Runs one host until it powers off. host.ts starts it in the host's folder, with NAME, ADDRESS, MAC,
# HUB (a network namespace), GATEWAY and LAYERS (the read-only part of the disk) set.
set -eu
umask 022

power_on() {
  local status=129
  # When the init of a PID namespace reboots, the kernel reports that SIGHUP killed it.
  while ((status == 129)); do
    unshare --mount --net --pid --uts --ipc --kill-child bash "$0" join_cgroups && status=0 || status=$?
  done
}

join_cgroups() {
  local folder file
  while read -r _ _ folder; do
    [[ ! -d $folder ]] || find "$folder" -type d -delete
    mkdir "$folder"
    # A v1 cpuset takes no process until it has processors and memory.
    if [[ -f $folder/cpuset.mem_exclusive ]]; then
      for file in cpuset.cpus cpuset.mems; do cat "$folder/../$file" >"$folder/$file"; done
    fi
    echo 0 >"$folder/cgroup.procs"
  done <cgroups
  exec unshare --cgroup bash "$0" boot
}

plug_in() {
  # The last boot's cable lingers until the kernel has torn its namespace down.
  ip -n "$HUB" link delete "$NAME" 2>/dev/null || true
  ip -batch - <<END
link add eth0 address $MAC type veth peer name $NAME netns $HUB
address add $ADDRESS/24 dev eth0
link set eth0 up
route add default via $GATEWAY
END
  ip -n "$HUB" link set "$NAME" up
  [[ -f cut-off ]] || ip -n "$HUB" link set "$NAME" master br0
  echo 0 >/proc/sys/net/ipv4/ip_forward
}

mount_disk() {
  local folder
  # A volatile overlay ignores fsync, so a busy machine cannot stall etcd. It wants a new work folder.
  rm -rf disk/work
  mkdir -p root disk/{upper,work}
  mount -t overlay overlay -o "volatile,lowerdir=$LAYERS,upperdir=$PWD/disk/upper,workdir=$PWD/disk/work" root
  # An overlay cannot hold the upper layer of another, so these two lie on the machine's own disk.
  for folder in containerd kubelet; do
    mkdir -p "disk/$folder" "root/var/lib/$folder"
    mount --bind "disk/$folder" "root/var/lib/$folder"
  done
}

personalize() {
  local home
  echo "$NAME" >root/etc/hostname
  printf '127.0.0.1 localhost\n127.0.1.1 %s\n' "$NAME" >root/etc/hosts
  echo "nameserver $GATEWAY" >root/etc/resolv.conf
  tr -d - </proc/sys/kernel/random/uuid >root/etc/machine-id
  cp -p ssh_host_ed25519_key{,.pub} root/etc/ssh/
  for home in root/root root/home/*; do
    install -D -m 600 ../../key.pub "$home/.ssh/authorized_keys"
    chown -R --reference="$home" "$home/.ssh"
  done
  touch disk/personalized
}

mount_devices() {
  mount -t tmpfs -o mode=755 tmpfs root/dev
  cp -a /dev/{null,zero,full,random,urandom,tty} root/dev/
  mkdir root/dev/{pts,shm}
  ln -s null root/dev/kmsg
  ln -s pts/ptmx root/dev/ptmx
  mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts root/dev/pts
}

# pretend FILE TEXT: the host reads and writes its own copy of a file under /proc.
pretend() {
  echo "$2" >"root/run/lab/${1##*/}"
  mount --bind "root/run/lab/${1##*/}" "root/proc/$1"
}

# The kernel is the machine's: only the network settings, which are per namespace, stay writable.
mount_kernel() {
  mount -t tmpfs -o mode=755 tmpfs root/run
  mkdir root/run/lab
  mount -t proc proc root/proc
  mount --bind root/proc/sys/net root/proc/sys/net
  mount --rbind root/proc/sys root/proc/sys
  mount -o remount,bind,ro root/proc/sys
  mount -t sysfs -o ro sysfs root/sys
  pretend sys/kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
  # Otherwise `swapoff -a` would turn off the machine's swap.
  [[ ! -f /proc/swaps ]] || pretend swaps "$(head -n 1 /proc/swaps)"
  # kubelet exits unless it finds these values or can write them.
  pretend sys/vm/overcommit_memory 1
  pretend sys/vm/panic_on_oom 0
  pretend sys/kernel/panic 10
  pretend sys/kernel/panic_on_oops 1
}

mount_cgroups() {
  local mount_point controllers
  mount -t tmpfs -o mode=755 tmpfs root/sys/fs/cgroup
  while read -r mount_point controllers _; do
    mkdir -p "root$mount_point"
    case $controllers in
      v2) mount -t cgroup2 cgroup2 "root$mount_point" ;;
      name=*) mount -t cgroup -o "none,$controllers" cgroup "root$mount_point" ;;
      *) mount -t cgroup -o "$controllers" cgroup "root$mount_point" ;;
    esac
  done <cgroups
}

boot() {
  local pid
  plug_in
  mount_disk
  [[ -f disk/personalized ]] || personalize
  mount_devices
  mount_kernel
  mount_cgroups
  # /proc is still the machine's, so this is our number as it is seen from outside.
  read -r pid _ </proc/self/stat
  echo "$pid" >init.pid
  cd root
  pivot_root . mnt
  umount --lazy /mnt
  mount --make-rshared /
  # systemd takes the host name from /etc/hostname, and refuses cgroup v1 unless it is forced.
  exec env -i container=lab SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1 \
    /usr/bin/setpriv --bounding-set -sys_time,-sys_module /sbin/init
}

"$1"

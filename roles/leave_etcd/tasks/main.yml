- name: Give up the virtual IP
  systemd:
    name: keelson-vip
    state: stopped
  when: kube_host.has_vip

- name: Remove the etcd member
  etcd_leave:
    node: "{{ kube_host.node }}"
    lock: "{{ kube_cluster.lock }}"
    timeout: "{{ kube_cluster.timeout }}"

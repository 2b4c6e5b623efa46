- name: Remove stale etcd members
  etcd_leave:
    node: "{{ item }}"
    lock: "{{ kube_cluster.lock }}"
    timeout: "{{ kube_cluster.timeout }}"
  loop: "{{ kube_cluster.stale_members }}"
  loop_control:
    label: "{{ item.name }}"
  run_once: true

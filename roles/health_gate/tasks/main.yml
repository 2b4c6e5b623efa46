- name: Wait until the cluster can bear it
  kube_gate:
    node: "{{ kube_host.node }}"
    lock: "{{ kube_cluster.lock }}"
    strict: "{{ health_gate_strict }}"
    timeout: "{{ kube_cluster.timeout }}"

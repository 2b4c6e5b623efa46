- name: Wait for the node
  kube_recovery:
    node: "{{ kube_host.node }}"
    ready: "{{ kube_host.ready }}"
    version: "{{default recovery_version omit}}"
    timeout: "{{ kube_cluster.timeout }}"

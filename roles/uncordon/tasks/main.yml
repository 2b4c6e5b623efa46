- name: Uncordon the Node
  kube_uncordon:
    node: "{{ kube_host.node }}"
    operation: "{{ kube_cluster.operation }}"

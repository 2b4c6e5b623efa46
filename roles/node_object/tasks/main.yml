- name: Label, taint and wait for the Node
  kube_node:
    node: "{{ kube_host.node }}"
    metadata: "{{ kube_host.metadata }}"
    ready: "{{ kube_host.ready }}"
    timeout: "{{ kube_cluster.timeout }}"

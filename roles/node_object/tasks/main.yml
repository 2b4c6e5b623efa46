- name: Label, taint and wait for the Node
  kube_node:
    name: "{{ kube_host.name }}"
    metadata: "{{ kube_host.metadata }}"
    # Without a pod network, no Node can become Ready.
    ready: "{{ kube_cluster.builtin_network }}"
    timeout: "{{ node_ready_timeout }}"
  delegate_to: "{{ kube_cluster.coordinator }}"

- name: Delete the Node
  kube_delete_node:
    node: "{{ kube_host.node }}"

- name: Drain the Node
  kube_drain:
    node: "{{ kube_host.node }}"
    operation: "{{ kube_cluster.operation }}"
    timeout: "{{ kube_cluster.drain.timeout }}"
    delete_emptydir_data: "{{ kube_cluster.drain.delete_emptydir_data }}"
    delete_unmanaged_pods: "{{ kube_cluster.drain.delete_unmanaged_pods }}"
    ignore_budgets: "{{ kube_cluster.drain.ignore_budgets }}"

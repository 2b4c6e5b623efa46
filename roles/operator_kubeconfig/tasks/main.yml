- name: Write the operator's kubeconfig
  kubeconfig:
    name: "{{ kube_cluster.name }}"
    dest: '{{expr "kube_cluster.kubeconfig_path or omit"}}'
  run_once: true
  delegate_to: "{{ kube_cluster.coordinator }}"

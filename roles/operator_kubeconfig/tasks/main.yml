- name: Write the operator's kubeconfig
  kubeconfig:
    name: "{{ kube_cluster.name }}"
    dest: '{{expr "kube_cluster.kubeconfig_path or omit"}}'
    via: "{{ kube_cluster.via }}"
  run_once: true

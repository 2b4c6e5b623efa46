- name: Remove the operator's kubeconfig
  kubeconfig_removal:
    dest: "{{ kube_cluster.kubeconfig_path }}"
    ca_hash: "{{ kube_cluster.ca_hash }}"
  run_once: true
  when: kube_cluster.kubeconfig_path is not none

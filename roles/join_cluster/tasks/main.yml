- name: Run kubeadm join
  kubeadm_join:
    name: "{{ kube_host.name }}"
    coordinator: "{{ kube_cluster.coordinator }}"
    documents: "{{ kube_host.install.kubeadm_documents }}"
    identity: "{{ kube_host.install.identity }}"

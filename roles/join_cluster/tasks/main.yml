- name: Clear an unfinished join
  kubeadm_reset:
    keep: configuration
  when: kube_host.abandons_join

- name: Run kubeadm join
  kubeadm_join:
    node: "{{ kube_host.node }}"
    documents: "{{ kube_host.install.kubeadm_documents }}"
    identity: "{{ kube_host.install.identity }}"

- name: Run kubeadm init
  kubeadm_init:
    documents: "{{ kube_host.install.kubeadm_documents }}"
    identity: "{{ kube_host.install.identity }}"

- name: Renew the certificates
  kubeadm_certs:
    action: renew
    documents: "{{ kube_host.documents }}"

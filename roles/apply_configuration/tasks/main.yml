- name: Give the API server's certificate its new names
  kubeadm_certs:
    action: reissue
    documents: "{{ kube_host.certificate_documents }}"
  when: kube_host.certificate_documents is not none

- name: Apply the configuration
  kube_files:
    owned: "{{ kube_host.install.configuration }}"
    rendered: "{{ kube_host.rendered }}"
    restart_timeout: "{{ kube_cluster.timeout }}"

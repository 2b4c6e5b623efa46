- name: Write the configuration files
  kube_files:
    owned: "{{ kube_host.install.configuration }}"

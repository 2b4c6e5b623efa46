- name: Install kubeadm
  kube_install:
    artifact: "{{ kube_host.install.files.kubeadm }}"
    dest: /usr/local/bin

- name: Run kubeadm upgrade
  kubeadm_upgrade:
    step: "{{ kube_host.kubeadm_step }}"
    version: "{{ kube_cluster.version }}"
    ignored_checks: "{{ kube_host.ignored_checks }}"

- name: Send the new programs
  kube_stage:
    files: '{{expr "kube_host.install.files.values() | list"}}'
  when: kube_host.pending

- name: Import the bundle's images
  kube_images:
    images: "{{ kube_host.install.images }}"

- name: Pull the new images
  kube_pull:
    kubeadm: "{{ kube_host.install.files.kubeadm }}"
    config: "{{ kube_cluster.pull_config }}"
  when: kube_cluster.pull_config is not none

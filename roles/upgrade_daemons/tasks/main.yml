- name: Configure containerd for the new version
  kube_files:
    owned: "{{ kube_host.install.configuration }}"
    services: [containerd]

- name: Replace containerd
  import_role:
    name: containerd

- name: Replace kubelet
  import_role:
    name: kubelet

- name: Restart kubelet
  systemd:
    name: kubelet
    state: restarted

- name: Release the old images
  kube_images:
    images: "{{ kube_host.install.images }}"
    exclusive: true

- name: Install containerd
  kube_install:
    artifact: "{{ kube_host.install.files.containerd }}"
    dest: /usr/local/bin
    members: bin

- name: Install runc
  kube_install:
    artifact: "{{ kube_host.install.files.runc }}"
    dest: /usr/local/sbin

- name: Install the CNI plugins
  kube_install:
    artifact: "{{ kube_host.install.files.[cni-plugins] }}"
    dest: /opt/cni/bin
    members: .

- name: Make containerd's folder
  file:
    path: /etc/containerd
    state: directory
    mode: "0755"

- name: Configure containerd
  copy:
    content: "{{ kube_host.install.containerd_config }}"
    dest: /etc/containerd/config.toml
    mode: "0600"
  # It may hold a registry's password.
  diff: false

- name: Install containerd's unit
  copy:
    src: containerd.service
    dest: /etc/systemd/system/containerd.service
    mode: "0644"

# Not a handler, which a killed run would forget. Only hosts that are not members get here.
- name: Start containerd
  systemd:
    name: containerd
    daemon_reload: true
    enabled: true
    state: restarted
  when: not ansible_check_mode

- name: Import the bundle's images
  kube_images:
    images: "{{ kube_host.install.images }}"

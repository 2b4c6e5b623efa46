- name: Install the CNI plugins
  kube_install:
    artifact: "{{ kube_host.install.files.[cni-plugins] }}"
    dest: /opt/cni/bin
    members: .
  when: "'cni-plugins' in kube_host.install.files"

- name: Install the runtime
  when: "'containerd' in kube_host.install.files"
  block:
    - name: Install runc
      kube_install:
        artifact: "{{ kube_host.install.files.runc }}"
        dest: /usr/local/sbin

    # Last, since a rerun of an upgrade goes by its version.
    - name: Install containerd
      kube_install:
        artifact: "{{ kube_host.install.files.containerd }}"
        dest: /usr/local/bin
        members: bin

    - name: Install containerd's unit
      copy:
        src: containerd.service
        dest: /etc/systemd/system/containerd.service
        mode: "0644"

# Not a handler, which a killed run would forget. Only hosts that are new or drained get here.
- name: Start containerd
  systemd:
    name: containerd
    daemon_reload: true
    enabled: true
    state: "{{#if kube_host.install.owns_containerd}}restarted{{else}}started{{/if}}"
  when: not ansible_check_mode

- name: Import the bundle's images
  kube_images:
    images: "{{ kube_host.install.images }}"

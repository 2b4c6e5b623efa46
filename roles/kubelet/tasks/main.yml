- name: Install Kubernetes's programs
  kube_install:
    artifact: '{{expr "kube_host.install.files[item]"}}'
    dest: /usr/local/bin
  loop: [kubeadm, kubelet, kubectl]

- name: Make kubelet's folders
  file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/systemd/system/kubelet.service.d, /etc/kubernetes/manifests]

- name: Install kubelet's unit
  copy:
    src: kubelet.service
    dest: /etc/systemd/system/kubelet.service
    mode: "0644"

- name: Point kubelet at kubeadm's files
  copy:
    src: 10-kubeadm.conf
    dest: /etc/systemd/system/kubelet.service.d/10-kubeadm.conf
    mode: "0644"

- name: Enable kubelet
  systemd:
    name: kubelet
    daemon_reload: true
    enabled: true
  when: not ansible_check_mode

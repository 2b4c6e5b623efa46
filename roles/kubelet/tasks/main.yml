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
    src: "{{ item.src }}"
    dest: /etc/systemd/system/{{ item.dest }}
    mode: "0644"
  loop:
    - { src: kubelet.service, dest: kubelet.service }
    - { src: 10-kubeadm.conf, dest: kubelet.service.d/10-kubeadm.conf }
  loop_control:
    label: "{{ item.dest }}"

- name: Enable kubelet
  systemd:
    name: kubelet
    daemon_reload: true
    enabled: true
  when: not ansible_check_mode

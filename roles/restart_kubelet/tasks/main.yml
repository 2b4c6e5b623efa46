- name: Restart kubelet
  systemd:
    name: kubelet
    state: restarted

- name: Start keepalived
  systemd:
    name: keelson-vip
    daemon_reload: true
    enabled: true
    state: restarted
  when: kube_host.install.has_vip and not ansible_check_mode

- name: Install the pod network's program
  copy:
    src: keelson-pod-network
    dest: /usr/local/sbin/keelson-pod-network
    mode: "0755"

- name: Install the pod network's unit
  template:
    src: keelson-pod-network.service
    dest: /etc/systemd/system/keelson-pod-network.service
    mode: "0644"

- name: Start the pod network
  systemd:
    name: keelson-pod-network
    daemon_reload: true
    enabled: true
    state: restarted
  when: not ansible_check_mode

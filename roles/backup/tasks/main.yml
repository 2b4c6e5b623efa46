- name: Back up the cluster
  kube_backup: "{{ kube_cluster.backup }}"
  run_once: true
  when: kube_cluster.backup is not none

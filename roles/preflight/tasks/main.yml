- name: Collect the settings
  kube_settings:

- name: Inspect the hosts and decide
  kube_preflight:
    hosts: "{{ ansible_play_hosts }}"
  run_once: true

- name: Download or verify the software
  kube_fetch:
    files: "{{ kube_plan.files }}"
  run_once: true

- name: Hand each host its plan
  set_fact:
    kube_cluster: "{{ kube_plan.cluster }}"
    kube_host: '{{expr "kube_plan.nodes[inventory_hostname]"}}'
  # The plan may hold a registry's password.
  no_log: true

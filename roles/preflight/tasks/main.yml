# If none is a node, they all stay, for kube_preflight to say so.
- name: Leave out the hosts that are not nodes
  meta: end_host
  when:
    - group_names | intersect(["control_plane", "workers"]) | length == 0
    - ansible_play_hosts_all | intersect(groups.control_plane | default([]) + groups.workers | default([])) | length > 0

- name: Collect the settings
  kube_settings:

- name: Inspect the hosts and decide
  kube_preflight:
    operation: "{{ preflight_operation }}"
    hosts: "{{ ansible_play_hosts }}"
  run_once: true

- name: Ask
  kube_confirm:
    question: "{{ kube_plan.question }}"
  run_once: true
  when: kube_plan.question is not none

- name: Download or verify the software
  kube_fetch:
    files: "{{ kube_plan.files }}"
  run_once: true
  when: kube_plan.files | length > 0

- name: Hand each host its plan
  set_fact:
    kube_cluster: "{{ kube_plan.cluster }}"
    kube_host: '{{expr "kube_plan.hosts[inventory_hostname]"}}'
  # The plan may hold a registry's password.
  no_log: true

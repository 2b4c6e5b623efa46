# Saves etcd's data and the cluster's keys in an archive on this machine.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: backup

- name: Back up the cluster
  hosts: control_plane
  gather_facts: false
  become: true
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - begin_turn
    - backup
    - end_turn

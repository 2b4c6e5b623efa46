# Node by node: drains it, runs maintain_roles, reboots it if maintain_reboot is set, and uncordons it.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: maintain

- name: Maintain the control planes
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - health_gate
    - begin_turn
    - drain
    - maintenance
    - recovery
    - uncordon
    - end_turn

- name: Maintain the workers
  hosts: workers:!control_plane
  gather_facts: false
  become: true
  window: "{{ kube_cluster.window }}"
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - health_gate
    - begin_turn
    - drain
    - maintenance
    - recovery
    - uncordon
    - end_turn

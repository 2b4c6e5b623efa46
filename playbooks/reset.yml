# Returns hosts to how they were before add_node. Without a limit, that destroys the cluster.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: reset

- name: Reset the workers
  hosts: workers:!control_plane
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - begin_turn
    - reset_host
    - end_turn

- name: Reset the control planes
  hosts: control_plane
  gather_facts: false
  become: true
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - begin_turn
    - forget_kubeconfig
    - reset_host
    - end_turn

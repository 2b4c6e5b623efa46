# Takes the hosts in the limit out of the cluster, and cleans them.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: delete_node

- name: Remove the workers
  hosts: workers:!control_plane
  gather_facts: false
  become: true
  window: "{{ kube_cluster.window }}"
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - role: begin_turn
      when: kube_host.reachable
    - role: drain
      when: kube_host.drains
    - role: reset_host
      when: kube_host.reachable
    - delete_node_object
    - role: end_turn
      when: kube_host.reachable

- name: Remove the control planes
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - role: begin_turn
      when: kube_host.reachable
    - role: drain
      when: kube_host.drains
    - leave_etcd
    - role: reset_host
      when: kube_host.reachable
    - delete_node_object
    - role: end_turn
      when: kube_host.reachable

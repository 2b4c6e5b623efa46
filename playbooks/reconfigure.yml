# Applies the inventory's settings to a running cluster, where they differ.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: reconfigure

- name: Reconfigure the control planes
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
    - host_packages
    - apply_configuration
    - recovery

- name: Store the configuration
  hosts: control_plane
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - cluster_addons
    - config_maps

- name: Reconfigure the workers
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
    - host_packages
    - apply_configuration
    - recovery

- name: Settle each node's kernel, endpoint, labels and taints
  hosts: control_plane:workers
  gather_facts: false
  become: true
  window: "{{ kube_cluster.window }}"
  pre_tasks:
    - meta: end_host
      when: "'node' not in kube_host"
  roles:
    - role: kernel
      when: kube_host.owns_kernel
    - follow_endpoint
    - role: node_object
      when: not kube_host.settled
    - role: end_turn
      when: kube_host.pending
    - operator_kubeconfig

# Returns the cluster to the state in the archive restore_from, on control planes that are running or bare.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: restore

- name: Begin
  hosts: control_plane:workers
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - begin_turn

- name: Prepare the control planes that are bare
  hosts: control_plane
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - meta: end_host
      when: kube_host.install is not defined
  roles:
    - kernel
    - host_packages
    - node_files
    - containerd
    - kubelet
    - role: pod_network
      when: kube_cluster.builtin_network
    - virtual_ip

- name: Restore the control planes
  hosts: control_plane
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - restore_control_plane
    - recovery
    - role: node_object
      when: not ansible_check_mode
    - end_turn
    - role: operator_kubeconfig
      when: not ansible_check_mode

- name: Have the workers read the restored state
  hosts: workers:!control_plane
  gather_facts: false
  become: true
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - restart_kubelet
    - end_turn

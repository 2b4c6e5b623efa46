# Moves the cluster to kube_version: a later patch, or the next minor.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: upgrade

- name: Bring the new software to every host
  hosts: control_plane:workers
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - meta: end_host
      when: "'install' not in kube_host"
  roles:
    - stage_upgrade

- name: Back up the cluster
  hosts: control_plane
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending or kube_host.kubeadm_step is none
  roles:
    - backup

- name: Upgrade the control planes
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending or kube_host.kubeadm_step is none
  roles:
    - role: health_gate
      health_gate_strict: true
    - begin_turn
    - kubeadm_upgrade
    - recovery

- name: Upgrade the control planes' kubelets
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending or not kube_host.drains
  roles:
    - health_gate
    - role: begin_turn
      when: kube_host.kubeadm_step is none
    - drain
    - upgrade_daemons
    - role: recovery
      recovery_version: "{{ kube_cluster.version }}"
    - uncordon
    - end_turn

- name: Upgrade the workers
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
    - kubeadm_upgrade
    - upgrade_daemons
    - role: recovery
      recovery_version: "{{ kube_cluster.version }}"
    - uncordon
    - end_turn

- name: Hand over the credentials that kubeadm has renewed
  hosts: control_plane
  gather_facts: false
  become: true
  roles:
    - operator_kubeconfig

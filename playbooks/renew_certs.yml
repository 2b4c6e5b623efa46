# Renews the control planes' certificates. It works without the API, and so after they have expired.

- name: Check everything before changing anything
  hosts: all
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: renew_certs

- name: Revive kubelets whose certificates have expired
  hosts: control_plane:workers
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - begin_turn
    - kubelet_certificate

- name: Renew the control planes
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending or kube_host.documents is none
  roles:
    - role: health_gate
      when: kube_cluster.gated
    - renew_certificates
    - role: recovery
      when: kube_cluster.gated

- name: Wait for the nodes
  hosts: control_plane:workers
  gather_facts: false
  become: true
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending
  roles:
    - recovery
    - end_turn
    - operator_kubeconfig

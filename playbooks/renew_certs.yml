# Renews the control planes' certificates. It works without the API, and so after they have expired.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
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

- name: Renew the control planes that have expired
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending or not kube_host.expired
  roles:
    - renew_certificates

- name: Renew the control planes that still serve
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  pre_tasks:
    - meta: end_host
      when: not kube_host.pending or kube_host.expired or kube_host.documents is none
  roles:
    - health_gate
    - renew_certificates
    - recovery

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

- name: Hand over the credentials
  hosts: control_plane:workers
  gather_facts: false
  become: true
  roles:
    - operator_kubeconfig

# Changes nothing. `keelson status` shows its report as a table.

- name: Inspect the cluster
  hosts: all
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: status

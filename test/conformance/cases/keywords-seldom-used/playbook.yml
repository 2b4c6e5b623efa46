# Keywords that real roles carry, and that change little.
- hosts: all
  gather_facts: false
  collections: [ansible.builtin, community.general]
  gather_timeout: 20
  debugger: never
  strategy: host_pinned
  vars_files:
  roles:
  pre_tasks:
  environment:
  tasks:
    - include_tasks: part.yml
      register: included
      timeout: 30
    - include_role: {name: plain}
      register: skipped_role
      when: false
    - meta: flush_handlers
      become: false
      run_once: true
    - import_tasks: part.yml
    - import_role: {name: plain}
    - assert: {that: [included is success, skipped_role is skipped]}
      when:
      notify:
      vars:

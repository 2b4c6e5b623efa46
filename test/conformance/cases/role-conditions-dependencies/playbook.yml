- hosts: all
  gather_facts: false
  roles:
    - {role: a, when: inventory_hostname == 'h1'}
    - b
    - {role: c, ignore_errors: true, environment: {E: set}, delegate_to: h1, check_mode: false}
- hosts: all
  gather_facts: false
  roles: [b]
  post_tasks:
    - include_role: {name: b}

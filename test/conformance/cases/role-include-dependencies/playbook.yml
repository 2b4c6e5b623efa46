# What runs again when roles with dependencies are included.
- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: app}
      vars: {n: 1}
    - include_role: {name: app}
      vars: {n: 2}
    - include_role: {name: app, tasks_from: other}
      vars: {n: 3}
    - include_role: {name: app}
      loop: [4, 5]
      loop_control: {loop_var: n}
    - import_role: {name: app}
      vars: {n: 6}

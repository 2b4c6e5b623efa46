- hosts: all
  gather_facts: false
  roles: [child]
  tasks:
    - include_tasks: sub/part.yml

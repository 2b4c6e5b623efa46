# What never runs need not be valid here.
- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: windows.yml
      when: false
    - include_role: {name: plain, tasks_from: absent}
      when: false
    - shell: echo end >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - ping:
    - shell: echo after >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  tasks:
    - shell: echo second >> {{ out }}/{{ inventory_hostname }}.log

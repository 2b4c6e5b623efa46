- hosts: all
  gather_facts: false
  vars: {a: own}
  tasks:
    - shell: echo {{ a }} >> {{ out }}/{{ inventory_hostname }}.log

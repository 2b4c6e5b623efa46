# A script may pass a tag that this playbook lacks.
- hosts: all
  gather_facts: false
  tasks:
    - shell: echo web >> {{ out }}/{{ inventory_hostname }}.log
      tags: web
    - shell: echo db1 >> {{ out }}/{{ inventory_hostname }}.log
      tags: db1

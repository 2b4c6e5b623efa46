# A task that does not run may notify a handler that is missing.
- hosts: all
  gather_facts: false
  tasks:
    - shell: echo never >> {{ out }}/{{ inventory_hostname }}.log
      when: false
      notify: in another role
    - shell: echo ran >> {{ out }}/{{ inventory_hostname }}.log
      notify: "with, comma"
  handlers:
    - name: with, comma
      shell: echo comma >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  serial: 2
  any_errors_fatal: true
  force_handlers: true
  tasks:
    - shell: echo first >> {{ out }}/{{ inventory_hostname }}.log
      notify: handler
    - block:
        - {fail: , when: inventory_hostname == 'h2'}
      always:
        - shell: echo always >> {{ out }}/{{ inventory_hostname }}.log
    - shell: echo end >> {{ out }}/{{ inventory_hostname }}.log
  handlers:
    - name: handler
      shell: echo handler >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  strategy: free
  roles: [r]
  tasks:
    - block:
        - {fail: , when: inventory_hostname == 'h1'}
      rescue:
        - shell: echo rescue >> {{ out }}/{{ inventory_hostname }}.log
    - include_tasks: "{{ inventory_hostname }}.yml"
    - {meta: end_host, when: inventory_hostname == 'h2'}
    - shell: echo end >> {{ out }}/{{ inventory_hostname }}.log
      notify: handler
  handlers:
    - name: handler
      shell: echo handler >> {{ out }}/{{ inventory_hostname }}.log

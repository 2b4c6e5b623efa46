- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {fail: , when: inventory_hostname == 'h1'}
        - shell: echo not-reached >> {{ out }}/{{ inventory_hostname }}.log
      rescue:
        - shell: echo rescue >> {{ out }}/{{ inventory_hostname }}.log
      always:
        - shell: echo always >> {{ out }}/{{ inventory_hostname }}.log
      any_errors_fatal: true
    - {fail: , ignore_errors: true, any_errors_fatal: true}
    - shell: echo middle >> {{ out }}/{{ inventory_hostname }}.log
      notify: breaks
  handlers:
    - {name: breaks, fail: , when: inventory_hostname == 'h2', any_errors_fatal: true}
  post_tasks:
    - shell: echo post >> {{ out }}/{{ inventory_hostname }}.log
- hosts: localhost
  gather_facts: false
  tasks:
    - debug:

- hosts: all
  gather_facts: false
  tasks:
    - command: "true"
      changed_when: item == 'a'
      notify: restart {{ item }}
      loop: [a, b]
    - meta: flush_handlers
    - shell: exit {{ item }}
      loop: [0, 1]
      notify: restart c
      ignore_errors: true
  handlers:
    - name: restart a
      shell: echo a >> {{ out }}/{{ inventory_hostname }}.log
    - name: restart b
      shell: echo b >> {{ out }}/{{ inventory_hostname }}.log
    - name: restart c
      shell: echo c >> {{ out }}/{{ inventory_hostname }}.log

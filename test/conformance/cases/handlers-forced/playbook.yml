- hosts: all
  gather_facts: false
  pre_tasks:
    - shell: echo pre >> {{ out }}/{{ inventory_hostname }}.log
      notify: [a, b]
    - fail:
      when: inventory_hostname == 'h1'
  tasks:
    - shell: echo tasks >> {{ out }}/{{ inventory_hostname }}.log
      notify: [a, breaks, b]
    - fail:
      when: inventory_hostname == 'h2'
  post_tasks:
    - shell: echo post >> {{ out }}/{{ inventory_hostname }}.log
  handlers:
    - name: a
      shell: echo a >> {{ out }}/{{ inventory_hostname }}.log
    - name: breaks
      fail:
    - name: b
      shell: echo b >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  tasks:
    - shell: echo start >> {{ out }}/{{ inventory_hostname }}.log
      notify: [second, once, looped, skipped, included]
    - meta: flush_handlers
      when: inventory_hostname == 'h1'
    - shell: echo middle >> {{ out }}/{{ inventory_hostname }}.log
    - block:
        - shell: echo in-block >> {{ out }}/{{ inventory_hostname }}.log
      notify: third
  post_tasks:
    - shell: echo post >> {{ out }}/{{ inventory_hostname }}.log
  handlers:
    - name: first
      shell: echo first >> {{ out }}/{{ inventory_hostname }}.log
    - name: second
      shell: echo second >> {{ out }}/{{ inventory_hostname }}.log
      notify: [first, third]
    - name: third
      shell: echo third >> {{ out }}/{{ inventory_hostname }}.log
    - name: once
      shell: echo once >> {{ out }}/{{ inventory_hostname }}.log
      run_once: true
    - name: looped
      shell: echo looped-{{ item }} >> {{ out }}/{{ inventory_hostname }}.log
      loop: [1, 2]
    - name: skipped
      shell: echo skipped >> {{ out }}/{{ inventory_hostname }}.log
      when: false
      notify: first
    - name: included
      include_tasks: part.yml
    - name: last
      shell: echo last >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  tasks:
    - block:
        - include_tasks: fails.yml
          ignore_errors: true
        - shell: echo not-ignored >> {{ out }}/{{ inventory_hostname }}.log
      rescue:
        - shell: echo rescued >> {{ out }}/{{ inventory_hostname }}.log
    - include_tasks: {file: fails.yml, apply: {ignore_errors: true}}
    - import_tasks: fails.yml
      ignore_errors: true
    - include_tasks: "{{ nope }}.yml"
      ignore_errors: true
    - include_role: {name: absent}
      when: inventory_hostname == 'h1'
    - shell: echo end >> {{ out }}/{{ inventory_hostname }}.log

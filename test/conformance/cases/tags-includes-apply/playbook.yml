- hosts: all
  gather_facts: false
  roles:
    - {role: outer, tags: wanted}
    - {role: other}
  tasks:
    - include_tasks: {file: part.yml, apply: {tags: wanted}}
      tags: always
    - include_tasks: part.yml
      tags: wanted
    - include_tasks: part.yml
    - block:
        - include_tasks: part.yml
      tags: wanted
    - include_role: {name: other}
      tags: wanted
    - shell: echo notifier >> {{ out }}/{{ inventory_hostname }}.log
      notify: tagged handler
      tags: wanted
    - meta: flush_handlers
    - shell: echo after-flush >> {{ out }}/{{ inventory_hostname }}.log
      tags: wanted
    - meta: end_play
    - shell: echo last >> {{ out }}/{{ inventory_hostname }}.log
      tags: wanted
  handlers:
    - name: tagged handler
      include_tasks: part.yml
      tags: unwanted

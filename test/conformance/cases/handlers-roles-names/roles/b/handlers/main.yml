- name: own
  shell: echo b-own >> {{ out }}/{{ inventory_hostname }}.log
- import_tasks: more.yml

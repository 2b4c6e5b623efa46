- shell: echo count >> {{ out }}/{{ inventory_hostname }}.log
  register: seen
- include_tasks: count.yml
  when: seen is undefined

- shell: echo outer {{ item.name }} >> {{ out }}/{{ inventory_hostname }}.log
- shell: echo member {{ item }} >> {{ out }}/{{ inventory_hostname }}.log
  loop: "{{ item.members }}"
- include_tasks: show.yml
  loop: "{{ item.members }}"
- shell: echo again {{ item.name }} >> {{ out }}/{{ inventory_hostname }}.log

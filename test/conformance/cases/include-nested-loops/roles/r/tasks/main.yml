- shell: echo {{ given }} {{ item }} >> {{ out }}/{{ inventory_hostname }}.log
- shell: echo {{ given }} {{ item }} >> {{ out }}/{{ inventory_hostname }}.log
  loop: [inner]

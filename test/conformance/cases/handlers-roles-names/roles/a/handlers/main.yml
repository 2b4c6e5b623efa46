- name: same
  shell: echo a-same >> {{ out }}/{{ inventory_hostname }}.log
- name: own
  shell: echo a-own >> {{ out }}/{{ inventory_hostname }}.log

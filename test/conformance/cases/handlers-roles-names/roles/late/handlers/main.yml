- name: late handler
  shell: echo role-late >> {{ out }}/{{ inventory_hostname }}.log

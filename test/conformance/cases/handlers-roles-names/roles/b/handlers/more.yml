- name: imported
  shell: echo imported >> {{ out }}/{{ inventory_hostname }}.log

- name: restart
  shell: echo restart {{ unit }} >> {{ out }}/{{ inventory_hostname }}.log

- name: guarded handler
  shell: echo guarded-handler >> {{ out }}/{{ inventory_hostname }}.log

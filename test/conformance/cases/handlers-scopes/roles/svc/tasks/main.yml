- shell: echo svc {{ unit }} >> {{ out }}/{{ inventory_hostname }}.log
  notify: restart

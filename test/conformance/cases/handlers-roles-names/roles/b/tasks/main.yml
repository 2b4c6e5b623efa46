- shell: echo b >> {{ out }}/{{ inventory_hostname }}.log
  notify: imported

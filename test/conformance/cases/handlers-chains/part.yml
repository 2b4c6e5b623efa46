- shell: echo part >> {{ out }}/{{ inventory_hostname }}.log
  notify: last

- shell: echo dyn >> {{ out }}/{{ inventory_hostname }}.log
  notify: reload {{ own }}

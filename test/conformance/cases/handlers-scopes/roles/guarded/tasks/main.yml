- shell: echo guarded >> {{ out }}/{{ inventory_hostname }}.log
  notify: guarded handler
- set_fact: {enabled: true}

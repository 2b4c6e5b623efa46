- shell: echo plain >> {{ out }}/{{ inventory_hostname }}.log
- shell: echo own >> {{ out }}/{{ inventory_hostname }}.log
  tags: wanted
- shell: echo unwanted >> {{ out }}/{{ inventory_hostname }}.log
  tags: [wanted, unwanted]

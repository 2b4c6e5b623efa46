- shell: echo {{ v }} $E >> {{ out }}/{{ inventory_hostname }}.log
- shell: echo {{ v }} >> {{ out }}/{{ inventory_hostname }}.log
  vars: {v: task}

- shell: echo first {{ a }} {{ b }} {{ c }} {{ d }} {{ e }} {{ shared }} >> {{ out }}/{{ inventory_hostname }}.log
- shell: echo task {{ a }} {{ b }} {{ c }} {{ d }} >> {{ out }}/{{ inventory_hostname }}.log
  vars: {a: task, b: task, c: task, d: task}

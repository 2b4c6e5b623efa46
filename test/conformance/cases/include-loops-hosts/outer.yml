- shell: echo {{ letter }} {{ at }} {{ ansible_loop.index }} {{ item }} >> {{ out }}/{{ inventory_hostname }}.log
  loop: [1]

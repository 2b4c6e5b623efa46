- block:
    - {meta: end_role, when: inventory_hostname == 'h1'}
    - shell: echo in-role >> {{ out }}/{{ inventory_hostname }}.log
  always:
    - shell: echo role-always >> {{ out }}/{{ inventory_hostname }}.log

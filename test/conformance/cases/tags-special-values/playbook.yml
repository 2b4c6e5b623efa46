- hosts: all
  gather_facts: false
  tags: play
  roles:
    - {role: checked, tags: never}
    - {role: checked, tags: skipme, n: 1}
  tasks:
    - shell: echo plain >> {{ out }}/{{ inventory_hostname }}.log
    - shell: echo always-skipped >> {{ out }}/{{ inventory_hostname }}.log
      tags: [always, skipme]
    - shell: echo never >> {{ out }}/{{ inventory_hostname }}.log
      tags: never
    - block:
        - fail:
      rescue:
        - shell: echo rescue >> {{ out }}/{{ inventory_hostname }}.log
          tags: skipme
      always:
        - shell: echo always >> {{ out }}/{{ inventory_hostname }}.log
    - shell: echo end >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  roles: [a, b]
  tasks:
    - import_role: {name: c}
    - import_role: {name: a}
    - shell: echo tasks >> {{ out }}/{{ inventory_hostname }}.log
      notify: all of them
  handlers:
    - {name: play, listen: all of them, shell: "echo play >> {{ out }}/h1.log"}

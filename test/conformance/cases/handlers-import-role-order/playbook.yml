- hosts: all
  gather_facts: false
  pre_tasks:
    - import_role: {name: early}
  roles: [listed]
  tasks:
    - import_role: {name: late}
    - shell: echo {{ shared }} >> {{ out }}/{{ inventory_hostname }}.log
      notify: [early, listed, late, play, same]
  handlers:
    - {name: play, shell: "echo play >> {{ out }}/h1.log"}
    - {name: same, shell: "echo play-same >> {{ out }}/h1.log"}

- hosts: h1
  gather_facts: false
  tasks:
    - shell: echo {{ a }} {{ d }} >> {{ out }}/{{ inventory_hostname }}.log
      when: playbook_dir | basename == 'sub'

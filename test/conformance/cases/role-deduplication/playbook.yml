- hosts: all
  gather_facts: false
  roles:
    - a
    - b
    - {role: base, tags: x}
    - {role: base, vars: {n: 2}}
    - {role: base, vars: {n: 2}}
    - {role: base, n: 3}
    - {role: base, become: false}
    - {role: base, when: true}
    - {role: twice}
    - {role: twice}
  tasks:
    - shell: echo tasks >> {{ out }}/{{ inventory_hostname }}.log
    - import_role: {name: a}
    - include_role: {name: b}
    - include_role: {name: base, allow_duplicates: false}
    - shell: echo again >> {{ out }}/{{ inventory_hostname }}.log
    - include_role: {name: base, allow_duplicates: false}
    - include_role: {name: base, allow_duplicates: false}
      vars: {n: 9}

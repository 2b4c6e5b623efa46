- hosts: all
  gather_facts: false
  vars: {a: play, b: play, c: play, d: play, e: play}
  pre_tasks:
    - set_fact: {c: fact, d: fact}
    - shell: echo pre {{ a }} {{ b }} {{ e }} {{ shared }} >> {{ out }}/{{ inventory_hostname }}.log
  roles:
    - {role: first, vars: {a: entry, b: entry, c: entry}, d: param}
    - second
  tasks:
    - shell: echo tasks {{ a }} {{ b }} {{ c }} {{ d }} {{ shared }} >> {{ out }}/{{ inventory_hostname }}.log
    - import_role: {name: first}
      vars: {a: import, b: import, c: import, d: import}
    - include_role: {name: first}
      vars: {a: include, b: include, c: include, d: include}
    - block:
        - include_role: {name: first}
        - import_role: {name: first}
      vars: {a: block, b: block}
    - shell: echo end {{ a }} {{ b }} {{ c }} {{ d }} {{ shared }} >> {{ out }}/{{ inventory_hostname }}.log

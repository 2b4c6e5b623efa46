- hosts: all
  gather_facts: false
  roles:
    - {role: outer, p: param, vars: {q: entry}}
  tasks:
    - assert: {that: [inner_default is undefined, inner_var is undefined, shown is undefined]}
    - include_role: {name: open, public: true, defaults_from: other, vars_from: other.yml}
    - shell: echo {{ shown }} {{ shown_var }} >> {{ out }}/{{ inventory_hostname }}.log
    - include_tasks: imports.yml
    - shell: echo {{ inner_default }} >> {{ out }}/{{ inventory_hostname }}.log
      when: inner_default is defined

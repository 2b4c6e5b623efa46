- hosts: all
  gather_facts: false
  vars: {r: play, derived: "{{ r.stdout }}"}
  tasks:
    - {command: echo one, register: r}
    - shell: echo {{ derived }} >> {{ out }}/{{ inventory_hostname }}.log
    - {command: echo two, register: r, when: inventory_hostname == 'h1'}
    - {assert: {that: "(r is skipped) == (inventory_hostname == 'h2') and hostvars.h1.r.stdout == 'two'"}}
    - {set_fact: {r: fact}}
    - {command: echo three, register: r, failed_when: "derived != 'three'", changed_when: "'x' in derived"}
    - {include_vars: more.yml}
    - shell: echo {{ r.stdout }} >> {{ out }}/{{ inventory_hostname }}.log
    - {command: echo four, register: given, failed_when: "given.stdout != 'four'", ignore_errors: true}
    - shell: echo {{ given }} >> {{ out }}/{{ inventory_hostname }}.log
    - {command: echo five, register: own, vars: {own: task}, failed_when: "own.stdout != 'five'"}
    - include_tasks: part.yml
      vars: {param: include}

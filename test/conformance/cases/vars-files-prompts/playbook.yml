- hosts: all
  gather_facts: false
  vars:
    a: play
    which: one
  vars_prompt:
    - {name: asked, prompt: Which, default: fallback, private: false}
    - {name: given, prompt: Which}
  vars_files:
    - "{{ which }}.yml"
    - ["{{ inventory_hostname }}.yml", fallback.yml]
  tasks:
    - shell: echo {{ a }} {{ b }} {{ asked }} {{ given }} {{ typed.n }} >> {{ out }}/{{ inventory_hostname }}.log
    - {assert: {that: "hostvars[inventory_hostname].a is undefined and hostvars.h1.given == 'extra' and vars.a == 'one'"}}
- import_playbook: other.yml
  vars: {a: import}
  when: inventory_hostname == 'h1'
  tags: anything

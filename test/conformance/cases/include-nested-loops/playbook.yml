- hosts: all
  gather_facts: false
  vars: {sets: [{name: a, members: [1, 2]}, {name: b, members: []}]}
  tasks:
    - include_tasks: inner.yml
      loop: "{{ sets }}"
    - include_role: {name: "{{ item }}"}
      loop: [r]
      vars: {given: "{{ item }}"}
    - include_tasks: stop.yml
      loop: [1, 2, 3]
      when: stop is undefined
    - include_tasks: {file: show.yml, apply: {when: item > 1, tags: [x]}}
      loop: [1, 2]
    - {assert: {that: item is undefined}}

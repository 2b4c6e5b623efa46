- hosts: all
  gather_facts: false
  vars: {v: play}
  tasks:
    - include_tasks: sets.yml
      when: flag is undefined
    - set_fact: {flag: false, v: fact}
    - import_tasks: sets.yml
      when: not flag
    - block:
        - include_tasks: unsets.yml
      when: flag
    - include_tasks: show.yml
      vars: {v: include}
    - import_tasks: show.yml
      vars: {v: import}
    - include_tasks: {file: show.yml, apply: {vars: {v: apply}, environment: {E: applied}}}
    - include_tasks: file=show.yml
    - include_tasks: count.yml
      vars: {left: [a, b]}
    - include_tasks: nested.yml
      vars: {v: outer}

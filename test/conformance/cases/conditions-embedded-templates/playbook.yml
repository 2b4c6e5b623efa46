- hosts: all
  gather_facts: false
  vars: {word: b, names: [a, b], flag: true}
  tasks:
    - {debug: , when: "'{{ word }}' in names", ignore_errors: true}
    - {debug: , when: "'x{{ word }}' == 'xb'", ignore_errors: true}
    - {assert: {that: "'{{ word }}' in names"}, ignore_errors: true}
    - {command: "true", changed_when: "'{{ word }}' not in names", ignore_errors: true}

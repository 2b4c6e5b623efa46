- hosts: all
  gather_facts: false
  vars: {yes_text: "yes", n: 1, names: [a], test: "n == 1", flag: true, nothing: null}
  tasks:
    - {debug: , when: yes_text, ignore_errors: true}
    - {debug: , when: names, ignore_errors: true}
    - {debug: , when: []}
    - {debug: , when: "{{ flag }}"}
    - {debug: , when: [false, nope.x]}
    - {debug: , when: nope, ignore_errors: true}
    - {debug: , when: "yes_text | bool"}
    - {debug: , when: no}
    - {command: "true", changed_when: nope, ignore_errors: true}
    - {command: "false", failed_when: nope, ignore_errors: true}
    - {command: "false", failed_when: [], ignore_errors: true}
    - {command: "true", changed_when: [true, false]}
    - {command: "true", register: r, changed_when: false, failed_when: r is changed}
    - {command: "false", ignore_errors: "{{ yes_text }}"}
    - {command: "{{ nope }}", failed_when: false, ignore_errors: true}
    - {command: "/no/such/program", failed_when: false, register: missing}
    - {assert: {that: missing.rc == 2}, ignore_errors: true}
    - {command: "sleep 5", timeout: 1, failed_when: false, ignore_errors: true, register: slow}
    - {assert: {that: slow is timedout}, ignore_errors: true}
    - {file: {path: "{{ out }}/x", state: "{{ yes_text }}"}, failed_when: false}

- hosts: all
  gather_facts: false
  vars: {nothing: null, empty: {}, blank: "", proxy: {A: a}}
  environment: "{{ empty }}"
  tasks:
    - {shell: "echo 1 $A >> {{ out }}/all.log", environment: "{{ nothing }}", ignore_errors: true}
    - {shell: "echo 2 $A >> {{ out }}/all.log", environment: "{{ blank }}", ignore_errors: true}
    - {shell: "echo 3 $A $B >> {{ out }}/all.log", environment: ["{{ proxy }}", {B: b}], ignore_errors: true}
    - {shell: "echo 4 $A >> {{ out }}/all.log", environment: "{{ omit }}", ignore_errors: true}
    - {shell: "echo 5 ${A-unset} $B >> {{ out }}/all.log", environment: {A: "{{ omit }}", B: b}, ignore_errors: true}
    - {shell: "echo 6 $A >> {{ out }}/all.log", environment: {A: "{{ item }}"}, loop: [x, y]}
    - {shell: "echo 8", environment: "{{ nope }}", when: false}

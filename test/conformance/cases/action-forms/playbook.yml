- hosts: all
  gather_facts: false
  vars: {module: shell, params: {content: x, mode: "0600"}}
  tasks:
    - action: "{{ module }} echo a >> {{ out }}/all.log"
    - action: {module: "{{ module }}", cmd: "echo b >> {{ out }}/all.log"}
    - action: "{{ module }}"
      args: {cmd: "echo c >> {{ out }}/all.log"}
    - action: {module: copy, args: {content: y, dest: "{{ out }}/y", mode: "0600"}}
    - copy: dest={{ out }}/x
      args: "{{ params }}"
    - local_action:
        module: shell echo d >> {{ out }}/all.log

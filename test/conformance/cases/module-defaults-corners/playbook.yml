- hosts: all
  gather_facts: false
  module_defaults:
    ansible.builtin.file: {mode: "0700", state: directory}
    copy: {mode: "0600"}
    shell: {chdir: "{{ out }}"}
  tasks:
    - file: {path: "{{ out }}/a"}
    - block:
        - file: {path: "{{ out }}/c"}
        - copy: {content: x, dest: "{{ out }}/d"}
      module_defaults:
        file: {state: touch}
    - copy: {content: x, dest: "{{ out }}/e"}
      module_defaults:
        - copy: {}
    - shell: echo x > f
    - include_tasks: part.yml

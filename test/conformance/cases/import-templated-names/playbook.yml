# An import's name and a role's may use the play's and extra variables.
- hosts: all
  gather_facts: false
  vars: {flavour: red, folder: parts}
  vars_files: [names.yml]
  roles:
    - role: "{{ flavour }}"
  tasks:
    - import_tasks: "{{ folder }}/{{ part }}.yml"
    - import_tasks: "{{ playbook_dir }}/parts/{{ own }}.yml"
      vars: {own: one}
    - import_role: {name: "{{ flavour }}", tasks_from: "{{ entry }}"}
- import_playbook: "{{ playbook_dir }}/{{ next }}.yml"

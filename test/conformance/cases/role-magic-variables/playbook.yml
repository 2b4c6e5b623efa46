- hosts: all
  gather_facts: false
  roles: [outer, group/nested]
  tasks:
    - assert:
        that:
          - role_name is undefined
          - ansible_play_role_names == ['outer', 'group/nested', 'inner']
      ignore_errors: true
    - assert: {that: "role_names == ansible_play_role_names"}
      ignore_errors: true
    - assert: {that: "ansible_dependent_role_names == ['base']"}
      ignore_errors: true
    - assert: {that: "ansible_role_names | sort == ['base', 'group/nested', 'inner', 'outer']"}
      ignore_errors: true
    - assert:
        that:
          - ansible_version.full is version('2.15', '>=')
          - ansible_version.major == 2 and ansible_version.minor >= 15
          - ansible_version.string is version('2.9', '>')
      ignore_errors: true
    - assert: {that: "ansible_search_path[-1] == playbook_dir and ansible_facts == {}"}
      ignore_errors: true

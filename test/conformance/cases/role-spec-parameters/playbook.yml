- hosts: all
  gather_facts: false
  roles:
    - {role: checked, port: 1, when: true}
    - {role: checked, port: 2, when: false}
    - {role: parent}
    - {role: checked, port: 3, extra: 1}

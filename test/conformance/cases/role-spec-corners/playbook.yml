- hosts: all
  gather_facts: false
  tasks:
    - block:
        - include_role: {name: checked}
          vars: {port: "80", flag: "yes", names: "a,b", conf: {level: 2}, size: 1K, doc: {a: 1}, text: 5, pairs: "a=1 b=2"}
        - include_role: {name: checked}
          vars: {port: 80, users: [{name: x}, {name: y, id: 2}], text: null, mode: "0644"}
        - include_role: {name: checked}
          vars: {port: 80, users: [{id: 2}]}
      rescue:
        - assert: {that: ansible_failed_result.argument_errors | length == 1}
          ignore_errors: true
    - block:
        - include_role: {name: checked}
          vars: {port: 80, conf: {level: 2, url: x, path: y}}
      rescue:
        - shell: echo exclusive >> {{ out }}/{{ inventory_hostname }}.log
    - block:
        - include_role: {name: checked}
          vars: {port: 1.5}
      rescue:
        - shell: echo not-an-int >> {{ out }}/{{ inventory_hostname }}.log
    - include_role: {name: checked, rolespec_validate: false}
    - include_role: {name: checked}
      vars: {port: 80, conf: {lvl: 1}}

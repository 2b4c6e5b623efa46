- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: "{{ item }}.yml"
      loop: "{{ parts }}"
      when: item != 'skip'
    - include_tasks: outer.yml
      loop: [x, y]
      loop_control: {loop_var: letter, index_var: at, extended: true}
    - include_tasks: a.yml
      loop: []
    - include_tasks: empty.yml
    - include_tasks: a.yml
      run_once: true
    - include_tasks: a.yml
      loop: [same, same]

- shell: echo inner {{ role_name }} {{ item }} >> {{ out }}/{{ inventory_hostname }}.log
  loop: "{{ ansible_parent_role_names }}"
  ignore_errors: true
- assert: {that: "ansible_parent_role_paths[0] | basename == 'outer' and ansible_search_path[0] == role_path"}
  ignore_errors: true

- name: Gather facts for your roles
  setup:

- name: Run your roles
  include_role:
    name: "{{ user_role }}"
  loop: "{{ user_roles }}"
  loop_control:
    loop_var: user_role

# They would wait for the end of the play, when the node is back in service.
- name: Run their handlers
  meta: flush_handlers

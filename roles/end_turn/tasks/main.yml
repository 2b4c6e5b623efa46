- name: Run the hooks after it
  include_role:
    name: user_roles
  vars:
    user_roles: "{{ kube_host.hooks.after }}"
  when: kube_host.hooks.after | length > 0

- name: Note that the operation has ended
  kube_operation:
    name: "{{ kube_cluster.operation }}"
    state: ended

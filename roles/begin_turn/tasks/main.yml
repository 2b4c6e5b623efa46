- name: Note that the operation has begun
  kube_operation:
    name: "{{ kube_cluster.operation }}"
    state: begun

- name: Run the hooks before it
  include_role:
    name: user_roles
  vars:
    user_roles: "{{ kube_host.hooks.before }}"
  when: kube_host.hooks.before | length > 0

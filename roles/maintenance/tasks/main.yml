- name: Run the maintenance roles
  include_role:
    name: user_roles
  vars:
    user_roles: "{{ kube_host.roles }}"
  when: kube_host.roles | length > 0

- name: Reboot
  reboot:
  when: kube_host.reboot

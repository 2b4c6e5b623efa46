- name:
  hosts: [h1, localhost]
  user: root
  connection: local
  gather_facts: "no"
  become: no
  tags: a,b
  roles:
    - name: plain
    - roles/plain/
    - {role: needs}
  tasks:
    - name: Five
      ansible.legacy.shell: echo {{ inventory_hostname }} >> {{ out }}/{{ inventory_hostname }}.log
      loop_control: {label: unused}
      args:
      ignore_errors:
    - ansible.builtin.import_tasks: {file: empty.yml}
    - ansible.builtin.include_role: name=plain
    - ansible.builtin.meta: noop

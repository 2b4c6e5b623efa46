- hosts: all
  gather_facts: false
  tasks:
    - {command: "true", register: c, changed_when: c.rc == 0, failed_when: c.rc != 0, ignore_errors: true}
    - {assert: {that: "c is skipped and c.rc == 0 and c.stdout == ''"}, ignore_errors: true}
    - {command: "true", changed_when: true, notify: handler}
    - {command: "true", failed_when: true, ignore_errors: true}
    - {command: "true", register: u, until: u.rc == 0, delay: 0, ignore_errors: true}
    - {command: "touch {{ out }}/a creates={{ out }}/a"}
    - {command: "true removes={{ out }}/a"}
    - {raw: "true"}
    - {copy: {content: x, dest: "{{ out }}/real", mode: "0600"}, check_mode: false}
    - {file: {path: "{{ out }}/real", mode: "0644"}}
    - {file: {path: "{{ out }}/d/e", state: directory}}
    - {lineinfile: {path: "{{ out }}/new", line: x, create: true}}
    - {file: {path: "{{ out }}/real", state: touch}}
    - {assert: {that: ansible_check_mode}, check_mode: false, ignore_errors: true}
    - {add_host: {name: added}}
    - {group_by: {key: grouped}}
  handlers:
    - name: handler
      shell: echo handler >> {{ out }}/{{ inventory_hostname }}.log
      check_mode: false

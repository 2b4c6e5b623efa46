- hosts: localhost
  gather_facts: false
  tasks:
    - shell: echo {{ everyone }} {{ own }} {{ ansible_connection }} >> {{ out }}/{{ inventory_hostname }}.log
    - assert: {that: ["'localhost' not in groups.all", "group_names == []", "ansible_play_hosts == ['localhost']"]}
    - set_fact: {token: made}
- hosts: all
  gather_facts: false
  tasks:
    - shell: echo {{ hostvars.localhost.token }} >> {{ out }}/{{ inventory_hostname }}.log
    - {assert: {that: "'localhost' in hostvars and hostvars | list == ['h1'] and 'nope' not in hostvars"}, ignore_errors: true}
    - {assert: {that: "hostvars.h1.group_names == ['ungrouped'] and hostvars.h1.groups.all == ['h1']"}, ignore_errors: true}
    - {assert: {that: "hostvars.h1.playbook_dir == playbook_dir"}, ignore_errors: true}
    - {assert: {that: "ansible_run_tags | list == ['all'] and ansible_limit is undefined and not ansible_diff_mode"}, ignore_errors: true}

- hosts: all
  gather_facts: false
  tasks:
    - add_host: {name: "{{ item }}", groups: "a,b", colour: "{{ item }}-red", ansible_connection: local}
      loop: [n1, n2]
      register: r
    - {add_host: {name: n1, groups: a}}
    - {add_host: {name: h2, extra: added}}
    - {add_host: {name: n3}, when: inventory_hostname == 'h2'}
    - {group_by: {key: "kind_{{ inventory_hostname }}", parents: kinds}}
    - {group_by: {key: "kind_{{ inventory_hostname }}", parents: kinds}}
    - shell: echo {{ from_group }} >> {{ out }}/{{ inventory_hostname }}.log
    - {assert: {that: "'n3' not in groups.all and groups.kinds == ['h1', 'h2'] and hostvars.h2.extra == 'added'"}}
    - {assert: {that: "r.results[0].add_host.host_vars.colour == 'n1-red'"}, run_once: true}
- hosts: b
  gather_facts: false
  tasks:
    - shell: echo {{ colour }} >> {{ out }}/{{ inventory_hostname }}.log

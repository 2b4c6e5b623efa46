- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - set_fact: {old: first}
    - {set_fact: {old: second, new: 1}, failed_when: new == 1 and inventory_hostname == 'h1'}
    - {set_fact: {looped: "{{ item }}"}, loop: [1, 2, 3], failed_when: item == 2}
    - {set_fact: {tried: 1}, until: tried == 2, retries: 1, delay: 0}
    - {set_fact: {cached: 1, cacheable: true}, failed_when: true}
    - {set_fact: {shared: 1}, run_once: true, failed_when: true}
    - {set_fact: {given: 1}, delegate_to: h2, delegate_facts: true, failed_when: true}
    - {include_vars: more.yml, failed_when: true}
    - {getent: {database: passwd, key: root}, failed_when: true}
    - copy: {content: "{{ old }}", dest: "{{ out }}/{{ inventory_hostname }}"}
    - copy: {content: kept, dest: "{{ out }}/{{ inventory_hostname }}-{{ item }}"}
      loop: [new, looped, tried, cached, shared, given, included, getent_passwd]
      when: item in hostvars[inventory_hostname] or item in ansible_facts

- hosts: all
  gather_facts: false
  roles: [ends]
  tasks:
    - {set_fact: {cached: 1, cacheable: true}}
    - {set_fact: {plain: 1}}
    - meta: clear_facts
    - {assert: {that: plain is defined}, ignore_errors: true}
    - {assert: {that: cached is defined}, ignore_errors: true}
    - {assert: {that: ansible_facts.cached is defined}, ignore_errors: true}
    - meta: reset_connection
    - {fail: , when: inventory_hostname == 'h1'}
    - meta: clear_host_errors
    - shell: echo cleared >> {{ out }}/{{ inventory_hostname }}.log
- hosts: all
  gather_facts: false
  tasks:
    - shell: echo second >> {{ out }}/{{ inventory_hostname }}.log
      notify: handler
    - {meta: end_host, when: inventory_hostname == 'h1'}
    - shell: echo {{ item }} >> {{ out }}/{{ inventory_hostname }}.log
      loop: "{{ ansible_play_hosts }}"
    - meta: end_play
  handlers:
    - name: handler
      shell: echo handler >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  tasks:
    - {shell: "echo {{ inventory_hostname }}", run_once: true, register: r}
    - {set_fact: {who: "{{ inventory_hostname }}"}, run_once: true}
    - {command: "true", run_once: true, when: inventory_hostname == 'h2', register: s}
    - {include_vars: more.yml, run_once: true}
    - {command: "false", run_once: true, ignore_errors: true, register: i}
    - shell: echo {{ r.stdout }} {{ who }} {{ more }} >> {{ out }}/{{ inventory_hostname }}.log
      when: s is skipped and i is failed
      notify: handler
    - block:
        - {command: "true", run_once: true, register: sub}
      when: inventory_hostname != 'h1'
    - include_tasks: once.yml
      when: inventory_hostname != 'h1'
    - {assert: {that: inner is defined}, ignore_errors: true}
    - meta: flush_handlers
    - {command: "true", run_once: true, notify: handler}
    - meta: flush_handlers
    - {fail: , run_once: true}
    - shell: echo not-reached >> {{ out }}/{{ inventory_hostname }}.log
  handlers:
    - name: handler
      shell: echo handler >> {{ out }}/{{ inventory_hostname }}.log

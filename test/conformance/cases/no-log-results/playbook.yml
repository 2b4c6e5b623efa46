- hosts: all
  gather_facts: false
  no_log: true
  tasks:
    - {shell: echo secret, register: r}
    - {shell: "echo {{ item }}; exit 1", loop: [a], register: l, ignore_errors: true}
    - block:
        - shell: echo hidden; exit 2
      rescue:
        - shell: echo {{ r.stdout }} {{ ansible_failed_result.stdout }} >> {{ out }}/{{ inventory_hostname }}.log
          no_log: "{{ hide }}"
          vars: {hide: "no"}
    - assert: {that: "l.results[0].stdout == 'a'"}

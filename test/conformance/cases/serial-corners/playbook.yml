- hosts: all
  gather_facts: false
  serial: [1, "50%"]
  order: reverse_sorted
  tasks:
    - shell: echo {{ inventory_hostname }} first-of-batch >> {{ out }}/all.log
      run_once: true
      notify: handler
    - meta: end_batch
      when: inventory_hostname == 'h4'
    - shell: echo {{ inventory_hostname }} >> {{ out }}/all.log
      throttle: 1
    - meta: end_play
      when: inventory_hostname == 'h2'
  handlers:
    - name: handler
      shell: echo handler {{ inventory_hostname }} >> {{ out }}/all.log
- hosts: all
  gather_facts: false
  vars: {size: "3"}
  serial: "{{ size }}"
  max_fail_percentage: "34"
  tasks:
    - block:
        - fail:
      rescue:
        - debug:
    - {fail: , ignore_errors: true}
    - {fail: , when: "inventory_hostname in ['h1', 'h4']"}
    - shell: echo survived >> {{ out }}/{{ inventory_hostname }}.log

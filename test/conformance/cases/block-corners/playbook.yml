- hosts: all
  gather_facts: false
  tasks:
    - block:
        - block:
            - command: "false"
              when: inventory_hostname == 'h1'
          always:
            - shell: echo inner-always >> {{ out }}/{{ inventory_hostname }}.log
        - shell: echo after-inner >> {{ out }}/{{ inventory_hostname }}.log
      rescue:
        - shell: echo rescue {{ ansible_failed_task.action }} {{ ansible_failed_result.rc }} >> {{ out }}/{{ inventory_hostname }}.log
        - assert: {that: "ansible_play_hosts == ['h1', 'h2']"}
    - block:
        - fail:
      rescue:
        - shell: echo not-reached >> {{ out }}/{{ inventory_hostname }}.log
      ignore_errors: true
    - block:
        - shell: exit {{ item }}
          loop: [0, 2]
          register: looped
      rescue:
        - assert: {that: "ansible_failed_result.results[1].rc == 2 and looped is failed"}
    - block:
        - name: Fails for {{ inventory_hostname }}
          fail: {msg: why}
      rescue:
        - shell: echo {{ ansible_failed_task.name }} >> {{ out }}/{{ inventory_hostname }}.log
    - block:
        - shell: echo body >> {{ out }}/{{ inventory_hostname }}.log
      rescue:
        - shell: echo not-reached >> {{ out }}/{{ inventory_hostname }}.log
      always:
        - fail:
          when: inventory_hostname == 'h2'
        - shell: echo rest-of-always >> {{ out }}/{{ inventory_hostname }}.log
    - block:
        - meta: end_host
      always:
        - shell: echo always-after-end >> {{ out }}/{{ inventory_hostname }}.log

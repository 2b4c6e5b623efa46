- hosts: all
  gather_facts: false
  tasks:
    - block:
        - shell: echo start >> {{ out }}/{{ inventory_hostname }}.log
          notify: [breaks, after]
        - meta: flush_handlers
        - shell: echo flushed >> {{ out }}/{{ inventory_hostname }}.log
      rescue:
        - shell: echo rescue {{ ansible_failed_task.name }} >> {{ out }}/{{ inventory_hostname }}.log
      always:
        - shell: echo always >> {{ out }}/{{ inventory_hostname }}.log
    - block:
        - shell: echo notifying >> {{ out }}/{{ inventory_hostname }}.log
          notify: grouped
        - fail:
      rescue:
        - meta: flush_handlers
    - shell: exit 1
      ignore_errors: true
      notify: ignored
    - shell: echo end >> {{ out }}/{{ inventory_hostname }}.log
      notify: ender
  post_tasks:
    - shell: echo post >> {{ out }}/{{ inventory_hostname }}.log
  handlers:
    - name: breaks
      command: "false"
      when: inventory_hostname == 'h1'
    - name: after
      shell: echo after >> {{ out }}/{{ inventory_hostname }}.log
    - block:
        - name: grouped
          shell: echo grouped {{ word }} >> {{ out }}/{{ inventory_hostname }}.log
      vars: {word: block}
    - name: ignored
      shell: echo ignored >> {{ out }}/{{ inventory_hostname }}.log
    - name: ender
      meta: end_host

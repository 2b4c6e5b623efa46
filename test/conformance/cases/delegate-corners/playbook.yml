- hosts: app
  gather_facts: false
  tasks:
    - shell: echo {{ ansible_host }} {{ colour }} >> {{ out }}/{{ inventory_hostname }}.log
      delegate_to: store
    - shell: echo omitted >> {{ out }}/{{ inventory_hostname }}.log
      delegate_to: "{{ omit }}"
    - {shell: "echo {{ item }}", delegate_to: "{{ item }}", loop: [store, localhost], register: r}
    - {set_fact: {shared: "{{ inventory_hostname }}"}, delegate_to: localhost, delegate_facts: true}
    - {include_vars: more.yml, delegate_to: store, delegate_facts: true}
    - {command: "true", delegate_to: store, delegate_facts: true, register: mine}
    - shell: echo {{ hostvars.localhost.shared }} >> {{ out }}/{{ inventory_hostname }}.log
      when: mine is defined and shared is undefined
    - {assert: {that: hostvars.store.more is defined}, ignore_errors: true}
    - local_action: {module: copy, content: x, dest: "{{ out }}/local", mode: "0600"}
    - import_tasks: part.yml
      delegate_to: store
    - include_tasks: {file: part.yml, apply: {delegate_to: store}}

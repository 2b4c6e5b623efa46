- hosts: all
  gather_facts: false
  roles:
    - {role: svc, unit: a}
    - {role: svc, unit: b}
    - {role: guarded, when: enabled is undefined}
  tasks:
    - include_role: {name: dyn}
      vars: {unit: c}
    - shell: echo tasks >> {{ out }}/{{ inventory_hostname }}.log
      notify: [registers, "per {{ inventory_hostname }}"]
      vars: {local: task}
    - meta: flush_handlers
    - shell: echo {{ result.stdout }} >> {{ out }}/{{ inventory_hostname }}.log
  handlers:
    - name: registers
      shell: echo from-handler
      register: result
      when: local is undefined
    - name: per h1
      shell: echo for-h1 >> {{ out }}/{{ inventory_hostname }}.log
    - name: per h2
      shell: echo for-h2 >> {{ out }}/{{ inventory_hostname }}.log

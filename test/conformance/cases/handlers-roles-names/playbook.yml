- hosts: all
  gather_facts: false
  vars: {service: web, topics: [one, two]}
  roles: [a, b]
  tasks:
    - shell: echo tasks >> {{ out }}/{{ inventory_hostname }}.log
      notify: [same, "a : own", "restart {{ service }}", topic]
    - shell: echo listed >> {{ out }}/{{ inventory_hostname }}.log
      notify: "{{ topics }}"
    - include_role: {name: late}
    - shell: echo to-late >> {{ out }}/{{ inventory_hostname }}.log
      notify: late handler
    - shell: echo never >> {{ out }}/{{ inventory_hostname }}.log
      changed_when: false
      notify: nobody has this name
  handlers:
    - name: same
      shell: echo play-same >> {{ out }}/{{ inventory_hostname }}.log
    - name: restart {{ service }}
      shell: echo restart >> {{ out }}/{{ inventory_hostname }}.log
    - name: twin
      shell: echo twin-1 >> {{ out }}/{{ inventory_hostname }}.log
      listen: topic
    - name: twin
      shell: echo twin-2 >> {{ out }}/{{ inventory_hostname }}.log
      listen: topic
    - shell: echo nameless >> {{ out }}/{{ inventory_hostname }}.log
      listen: [topic, one, two]
    - name: same
      shell: echo play-same-again >> {{ out }}/{{ inventory_hostname }}.log
    - name: late handler
      shell: echo play-late >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  vars: {label: web, labels: [db, web]}
  tasks:
    - shell: echo by-name >> {{ out }}/{{ inventory_hostname }}.log
      tags: "{{ label }}"
    - shell: echo by-list >> {{ out }}/{{ inventory_hostname }}.log
      tags: "{{ labels }}"
    - shell: echo by-part >> {{ out }}/{{ inventory_hostname }}.log
      tags: ["not-{{ label }}"]

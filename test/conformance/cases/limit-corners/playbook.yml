- hosts: localhost
  gather_facts: false
  tasks:
    - add_host: {name: added, groups: new, ansible_connection: local}
- hosts: all
  gather_facts: false
  tasks:
    - shell: echo {{ item }} {{ ansible_limit }} >> {{ out }}/{{ inventory_hostname }}.log
      loop: "{{ ansible_play_hosts_all }}"
    - add_host: {name: h9, groups: new, ansible_connection: local}
    - shell: echo delegated >> {{ out }}/{{ inventory_hostname }}.log
      delegate_to: h3
- hosts: new
  gather_facts: false
  tasks:
    - shell: echo new >> {{ out }}/{{ inventory_hostname }}.log

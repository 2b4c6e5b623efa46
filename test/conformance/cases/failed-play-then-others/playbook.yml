- hosts: h1:h2
  gather_facts: false
  tasks:
    - fail:
      when: inventory_hostname == 'h1'
- hosts: h1
  gather_facts: false
  tasks:
    - shell: echo never >> {{ out }}/{{ inventory_hostname }}.log
- hosts: h2:h3
  gather_facts: false
  tasks:
    - shell: echo third >> {{ out }}/{{ inventory_hostname }}.log
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - shell: echo fourth {{ item }} >> {{ out }}/{{ inventory_hostname }}.log
      loop: "{{ ansible_play_hosts_all }}"
- hosts: h1:h2
  gather_facts: false
  max_fail_percentage: 10
  tasks:
    - shell: echo fifth >> {{ out }}/{{ inventory_hostname }}.log
    - shell: echo sixth >> {{ out }}/{{ inventory_hostname }}.log
- hosts: h1:h2
  gather_facts: false
  tasks:
    - fail:
- hosts: h3
  gather_facts: false
  tasks:
    - shell: echo last >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  tasks:
    - ping:
    - fail:
      when: inventory_hostname == 'h1'
- hosts: all
  gather_facts: false
  tasks:
    - shell: echo second >> {{ out }}/{{ inventory_hostname }}.log
- hosts: h2
  gather_facts: false
  tasks:
    - {ping: , delegate_to: down1, ignore_unreachable: true}
    - {ping: , delegate_to: down1}
- hosts: localhost
  gather_facts: false
  tasks:
    - debug:

- hosts: all
  gather_facts: false
  tasks:
    - {ping: , ignore_unreachable: true, register: r}
    - {assert: {that: "(r is unreachable) == (inventory_hostname != 'h1')"}}
    - {command: "true", loop: [1, 2], ignore_unreachable: true, register: l}
    - {assert: {that: "l.results | length == 2"}}
    - block:
        - {ping: , ignore_errors: true, when: inventory_hostname != 'down2'}
      rescue:
        - debug:
      always:
        - debug:
    - {assert: {that: "ansible_play_hosts == ['h1', 'down2']"}}
- hosts: all
  gather_facts: false
  tasks:
    - debug:

- hosts: all
  gather_facts: false
  tasks:
    - shell: echo {{ where }} {{ port }} {{ inventory_hostname_short }} >> {{ out }}/{{ inventory_hostname }}.log
    - assert:
        that:
          - "groups.ungrouped == ['solo.example.org']"
          - "groups.all == ['solo.example.org', 'b1', 'b3', 'a', 'c']"
          - "groups['with-dash'] == ['c']"
          - hostvars.a.list == [1, 'two'] and hostvars.a.map.k == 1 and hostvars.a.flag is true
          - hostvars.a.lower == 'true' and hostvars.a.empty == '' and hostvars.a.quoted == 1
          - hostvars.b1.number == 5 and hostvars.b1.text == 'a b ; c'
      run_once: true
      ignore_errors: true
    - {assert: {that: "hostvars.a.pair == [1, 2]"}, run_once: true, ignore_errors: true}
    - {assert: {that: "hostvars.a.hex == 16"}, run_once: true, ignore_errors: true}
    - {assert: {that: "hostvars.a.holes == [none]"}, run_once: true, ignore_errors: true}

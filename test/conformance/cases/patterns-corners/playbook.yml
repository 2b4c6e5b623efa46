- hosts: "web[1:]"
  gather_facts: false
  tasks: &note
    - shell: echo {{ ansible_play_name }} {{ inventory_hostname }} >> {{ out }}/all.log
      throttle: 1
- hosts: [db, "!db1"]
  gather_facts: false
  name: list
  tasks: *note
- hosts: "db, w1"
  gather_facts: false
  name: spaced
  tasks: *note
- hosts: "~(w|db)[12]"
  gather_facts: false
  name: regex
  tasks: *note
- hosts: "w?:&live"
  gather_facts: false
  name: wildcard
  tasks: *note
- hosts: "!web"
  gather_facts: false
  name: negated
  tasks: *note
- hosts: "web[0-1]"
  gather_facts: false
  name: dashed
  tasks: *note
- hosts: "{{ groups.db }}"
  gather_facts: false
  name: templated
  tasks: *note
- hosts: "nothing:w3"
  gather_facts: false
  name: missing
  tasks: *note
- hosts: "w1:db[-1]:localhost"
  gather_facts: false
  name: mixed
  tasks: *note
- hosts: "local*"
  gather_facts: false
  name: implicit
  tasks: *note

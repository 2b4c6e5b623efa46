- hosts: all
  gather_facts: false
  tasks:
    - shell: echo {{ a }} {{ b }} {{ c }} {{ d }} {{ e }} >> {{ out }}/{{ inventory_hostname }}.log
    - {assert: {that: "inventory_dir | basename == 'inventory' and inventory_file | basename in ['10-base.yml', '20-more']"}}
- import_playbook: sub/play.yml
- hosts: all
  gather_facts: false
  tasks:
    - shell: echo {{ a }} {{ d }} >> {{ out }}/{{ inventory_hostname }}.log

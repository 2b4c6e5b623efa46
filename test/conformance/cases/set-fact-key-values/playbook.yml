- hosts: all
  gather_facts: false
  vars: {list: [1], text: "a b", quote: 'say "x"'}
  tasks:
    - set_fact: l={{ list }} t={{ text }} q="{{ quote }}" e="" n='a\nb' eq=a=b
    - assert: {that: ["l == [1]", "t == 'a b'", "q == quote", "e == ''", "n | length == 3", "eq == 'a=b'"]}
    - copy: content="one\ntwo\n" dest={{ out }}/kv mode=644
    - copy: >
        content={{ text }}
        dest="{{ out }}/with space" mode=0600
    - file: {path: "{{ out }}/t", state: touch, mode: "{{ m }}"}
      vars: {m: 0640}
    - debug: var=list verbosity=0
    - fail: msg="stop {{ text }}"
      register: f
      ignore_errors: true
    - shell: echo {{ f.msg }} >> {{ out }}/{{ inventory_hostname }}.log

- hosts: all
  gather_facts: false
  vars: {base: {a: 1}, name_of: dynamic}
  tasks:
    - set_fact: a=1 b=true c="two words" d={{ base }} e=yes
    - {set_fact: {"{{ name_of }}": x, f: "true", g: "1", h: "no"}}
    - {assert: {that: "a == '1' and c == 'two words' and d.a == 1 and dynamic == 'x' and g == '1'"}, ignore_errors: true}
    - {assert: {that: "b == 'true' and e == 'yes' and f == 'true' and h == 'no'"}, ignore_errors: true}
    - {set_fact: {p: 1, q: "{{ p }}"}, ignore_errors: true}
    - {include_vars: {file: more.yml}, register: loaded}
    - {include_vars: {file: other.yml, hash_behaviour: merge}}
    - {assert: {that: "more == {'x': 1, 'y': 2}"}, ignore_errors: true}
    - {include_vars: absent.yml, failed_when: false}
    - {include_vars: empty.yml}
    - {debug: {var: nope}}
    - {debug: {var: "base.a + 1"}, register: shown}
    - {debug: {var: "{{ name_of }}"}}
    - {debug: {msg: x, verbosity: 1}}
    - {debug: {msg: x}, changed_when: true}
    - {assert: {that: [true, "1 == 1"], fail_msg: [a, b]}}
    - {assert: {that: true, fail_msg: "{{ nope }}"}, ignore_errors: true}

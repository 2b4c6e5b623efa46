- hosts: all
  gather_facts: false
  tasks:
    - shell: echo {{ item }}
      loop: [a, b, c]
      register: r
      loop_control:
        break_when: r.stdout == 'b'
    - shell: echo {{ item.stdout }} >> {{ out }}/{{ inventory_hostname }}.log
      loop: "{{ r.results }}"
    - shell: echo x >> {{ out }}/{{ item }}; wc -l < {{ out }}/{{ item }}
      loop: [p, q]
      register: counted
      until: counted.stdout | int >= 2
      delay: 0
    - shell: echo {{ item.item }} {{ item.attempts }} >> {{ out }}/{{ inventory_hostname }}.log
      loop: "{{ counted.results }}"
    - shell: echo x >> {{ out }}/plain; exit 1
      retries: 2
      delay: 0
      register: plain
      ignore_errors: true
    - shell: echo x >> {{ out }}/held; exit 1
      until: true
      ignore_errors: true
    - shell: echo x >> {{ out }}/excused; exit 1
      register: excused
      until: excused.rc == 0
      retries: "{{ n }}"
      delay: 0
      failed_when: false
      ignore_errors: true
      vars: {n: "1"}
    - shell: echo x >> {{ out }}/attempts
      register: seen
      until: seen.attempts == 2
      delay: 0
    - shell: echo x >> {{ out }}/broken
      until: nope.x
      delay: 0
      ignore_errors: true
    - shell: echo x >> {{ out }}/negative
      retries: -1
      until: true
    - shell: echo {{ plain.attempts }} {{ excused.attempts }} >> {{ out }}/{{ inventory_hostname }}.log
    - shell: echo {{ item }}
      loop: [1, 2, 3]
      register: previous
      when: previous is undefined or previous.stdout | default('') != '1'

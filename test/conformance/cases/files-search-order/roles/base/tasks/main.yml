- copy: {src: "{{ item }}.txt", dest: "{{ out }}/{{ item }}", mode: "0644"}
  loop: [both, child, play, near]
- include_vars: {dir: many, name: loaded}
- include_vars: ../defaults/extra.yml
- shell: echo {{ loaded.a }} {{ loaded.b }} {{ extra }} >> {{ out }}/{{ inventory_hostname }}.log
- template: {src: absent.j2, dest: "{{ out }}/absent"}
  when: false
- block:
    - template: {src: absent.j2, dest: "{{ out }}/absent"}
  rescue:
    - shell: echo no-template >> {{ out }}/{{ inventory_hostname }}.log
- block:
    - copy: {src: absent, dest: "{{ out }}/absent"}
  rescue:
    - shell: echo no-file >> {{ out }}/{{ inventory_hostname }}.log

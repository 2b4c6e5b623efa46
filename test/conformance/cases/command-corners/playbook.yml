- hosts: all
  gather_facts: false
  tasks:
    - {command: {argv: [printf, "%s|", "a b", 1, ""]}, register: a}
    - {command: cat, args: {stdin: "x\n", strip_empty_ends: false}, register: b}
    - {shell: "printf 'a\\r\\nb\\n\\n'; echo e >&2", register: c}
    - {shell: "echo $0", args: {executable: /bin/bash}, register: d}
    - {command: "touch one chdir={{ out }}"}
    - {command: "touch two creates=o*e chdir={{ out }}", register: e}
    - {command: "echo a=b 'c  d' > x | y", register: f}
    - {command: "true chdir=/no/such", ignore_errors: true, register: g}
    - {shell: "kill -9 $$", ignore_errors: true, register: h}
    - shell: |
        cat > {{ out }}/here <<EOF
          indented "twice"
        # comment
        EOF
    - shell: >
        echo one
        two > {{ out }}/folded
        creates={{ out }}/folded
    - {shell: "echo $N $B", environment: {N: 1, B: text}, register: i}
    - {assert: {that: "a.stdout == 'a b|1||'"}, ignore_errors: true}
    - {assert: {that: "b.stdout | length == 3"}, ignore_errors: true}
    - {assert: {that: "c.stdout_lines == ['a', 'b'] and c.stderr_lines == ['e']"}, ignore_errors: true}
    - {assert: {that: "d.stdout == '/bin/bash'"}, ignore_errors: true}
    - {assert: {that: "e.rc == 0 and e is not changed and e is not skipped and 'skipped' in e.stdout"}, ignore_errors: true}
    - {assert: {that: "f.cmd == ['echo', 'a=b', 'c  d', '>', 'x', '|', 'y']"}, ignore_errors: true}
    - {assert: {that: "g is not changed and i.stdout == '1 text' and i.delta is defined and i.msg == ''"}, ignore_errors: true}

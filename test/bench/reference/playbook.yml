# A node-preparation workload that means the same to Ansible and to this engine.
# The first run changes the hosts; a second run finds nothing to change.
- hosts: all
  gather_facts: true
  vars:
    root: /opt/workload
    listen_port: 8443
  tasks:
    - name: Create directories
      file: { path: "{{ root }}/{{ item }}", state: directory, mode: "0755" }
      loop: [bin, etc, etc/conf.d, lib, log, run]
    - name: Write settings
      copy:
        dest: "{{ root }}/etc/conf.d/{{ item }}.conf"
        content: "name={{ item }}\nhost={{ inventory_hostname }}\n"
        mode: "0644"
      loop: [runtime, network, storage, logging, metrics, limits]
      notify: Record reload
    - name: Render configuration
      template: { src: service.conf, dest: "{{ root }}/etc/{{ item }}.conf", mode: "0600" }
      loop: [agent, proxy, exporter, audit]
      notify: Record reload
    - name: Install a script
      copy: { src: probe.sh, dest: "{{ root }}/bin/probe", mode: "0755" }
    - name: Link the script
      file: { src: "{{ root }}/bin/probe", dest: "{{ root }}/bin/health", state: link }
    - name: Set kernel parameters in a file
      lineinfile:
        path: "{{ root }}/etc/sysctl.conf"
        regexp: "^{{ item }} ="
        line: "{{ item }} = 1"
        create: true
        mode: "0644"
      loop: [net.ipv4.ip_forward, net.ipv6.conf.all.forwarding, vm.overcommit_memory, kernel.panic_on_oops]
    - name: Look for the marker
      stat: { path: "{{ root }}/lib/initialized" }
      register: marker
    - name: Initialize once
      shell: date > {{ root }}/lib/initialized
      when: not marker.stat.exists
    - name: Read the kernel release
      command: uname -r
      register: kernel
      changed_when: false
    - name: Check the kernel
      assert: { that: kernel.stdout | length > 0, quiet: true }
    - name: Run probes
      command: "{{ root }}/bin/health {{ item }}"
      loop: [disk, memory, network, clock, cgroups, swap]
      changed_when: false
    - name: Record the kernel
      copy: { dest: "{{ root }}/lib/kernel", content: "{{ kernel.stdout }}\n", mode: "0644" }
    - name: Read a file back
      slurp: { src: "{{ root }}/etc/agent.conf" }
    - name: Remove leftovers
      file: { path: "{{ root }}/run/{{ item }}", state: absent }
      loop: [old.pid, old.sock]
    - name: Keep the SSH service running
      systemd: { name: ssh, state: started, enabled: true }
  handlers:
    - name: Record reload
      shell: echo reload >> {{ root }}/log/reloads

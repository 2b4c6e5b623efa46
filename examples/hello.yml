# Describes each host and changes nothing:
#   keelson run -i examples/localhost.yml examples/hello.yml
- name: Say hello
  hosts: all
  tasks:
    - name: Read the uptime
      command: uptime
      register: uptime
      changed_when: false

    - name: Look for kubelet's credentials
      stat: { path: /etc/kubernetes/kubelet.conf, get_checksum: false }
      register: kubelet

    - name: Describe the host
      debug:
        msg:
          - "{{ inventory_hostname }} runs {{ ansible_facts.system }} on {{ ansible_facts.architecture }}"
          - "{{ uptime.stdout }}"

    - name: Point out Kubernetes nodes
      debug: { msg: "{{ inventory_hostname }} belongs to a cluster" }
      when: kubelet.stat.exists

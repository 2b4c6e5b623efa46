# Makes every host in control_plane and workers a node, creating the cluster if there is none.
# docs/clusters.md lists the settings.

- name: Check everything before changing anything
  # With no hosts at all, preflight still has to say so.
  hosts: "{{#if groups.all}}all{{else}}localhost{{/if}}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: preflight
      preflight_operation: add_node

- name: Prepare the hosts that are not members yet
  hosts: control_plane:workers
  gather_facts: false
  become: true
  pre_tasks:
    - meta: end_host
      when: kube_host.action == "none"
  roles:
    - begin_turn
    - kernel
    - host_packages
    - node_files
    - containerd
    - kubelet
    - role: pod_network
      when: kube_cluster.builtin_network
    - virtual_ip

- name: Create the cluster
  hosts: control_plane:workers
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: init_cluster
      when: kube_host.action == "init"
    - role: cluster_addons
      when: kube_cluster.exists or not ansible_check_mode
    - stale_members

- name: Join the control planes
  hosts: control_plane
  gather_facts: false
  become: true
  serial: 1
  pre_tasks:
    - meta: end_host
      when: kube_host.action != "join"
  roles:
    - role: health_gate
      health_gate_strict: true
    - join_cluster
    - recovery

- name: Join the workers, and wait for every node
  hosts: control_plane:workers
  gather_facts: false
  become: true
  roles:
    - role: join_cluster
      when: kube_host.action == "join" and not kube_host.node.control_plane
    - role: node_object
      when: not kube_host.settled and (kube_cluster.exists or not ansible_check_mode)
    - role: end_turn
      when: kube_host.pending
    - role: operator_kubeconfig
      when: kube_cluster.exists or not ansible_check_mode

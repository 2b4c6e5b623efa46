# Makes every host in control_plane and workers a node, creating the cluster if there is none.
# docs/clusters.md lists the settings.

- name: Check everything before changing anything
  hosts: &nodes control_plane:workers
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: always
  roles:
    - preflight

- name: Prepare the hosts that are not members yet
  hosts: *nodes
  gather_facts: false
  become: true
  pre_tasks:
    - name: Leave members alone
      meta: end_host
      when: kube_host.action == "none"
  roles:
    - kernel
    - containerd
    - kubelet
    - role: pod_network
      when: kube_cluster.builtin_network

- name: Create the cluster
  hosts: *nodes
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: init_cluster
      when: kube_host.action == "init"
    - role: cluster_addons
      when: kube_cluster.exists or not ansible_check_mode

- name: Join the workers, and wait for every node
  hosts: *nodes
  gather_facts: false
  become: true
  roles:
    - role: join_cluster
      when: kube_host.action == "join"
    - role: node_object
      when: not kube_host.settled and (kube_cluster.exists or not ansible_check_mode)
    - role: operator_kubeconfig
      when: kube_cluster.exists or not ansible_check_mode

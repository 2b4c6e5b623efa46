- name: Apply the cluster's objects
  run_once: true
  module_defaults:
    kube_objects:
      via: "{{ kube_cluster.via }}"
  block:
    # Before the pod network, with which CoreDNS starts.
    - name: Set CoreDNS's Corefile
      kube_objects:
        objects:
          - apiVersion: v1
            kind: ConfigMap
            metadata: { name: coredns, namespace: kube-system }
            data: { Corefile: "{{ kube_cluster.corefile }}" }
      when: kube_cluster.corefile is not none

    # By itself, the Node authorizer lets a kubelet read only its own Node.
    - name: Let nodes follow the Node list
      kube_objects:
        objects:
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRole
            metadata: { name: "keelson:pod-network" }
            rules: [{ apiGroups: [""], resources: [nodes], verbs: [list, watch] }]
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRoleBinding
            metadata: { name: "keelson:pod-network" }
            roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "keelson:pod-network" }
            subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes" }]
      when: kube_cluster.builtin_network

    - name: Apply the pod network
      kube_network:
        network: "{{ kube_cluster.network }}"
        timeout: "{{ kube_cluster.timeout }}"
      when: kube_cluster.network is not none

    # Last: once this exists, add_node leaves the network alone.
    - name: Record the settings
      kube_objects:
        objects: ["{{ kube_cluster.record }}"]
      when: kube_cluster.record | default(none) is not none

- name: Move to the cluster's endpoint
  kube_endpoint:
    endpoint: "{{ kube_cluster.endpoint }}"
    former: "{{ kube_cluster.applied.former_endpoints }}"

- name: Store the configuration in the cluster
  kube_config_maps:
    configurations: "{{ kube_cluster.configurations }}"
    applied: "{{ kube_cluster.applied }}"
    endpoint: "{{ kube_cluster.endpoint }}"
    via: "{{ kube_cluster.via }}"
    timeout: "{{ kube_cluster.timeout }}"
  run_once: true

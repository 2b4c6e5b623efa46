argument_specs:
  main:
    short_description: Checks the settings, the hosts and the cluster, then sets kube_cluster and kube_host.
    description: Its inputs are the settings in docs/clusters.md. It validates them itself, to report all faults at once.
    options: {}

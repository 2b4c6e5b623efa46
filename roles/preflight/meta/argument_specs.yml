argument_specs:
  main:
    short_description: Checks the settings, the hosts and the cluster, shows the plan, and sets kube_cluster and kube_host.
    options:
      preflight_operation:
        type: str
        required: true
        description: The built-in playbook to plan for. The role validates the cluster's settings itself, to report all faults at once.

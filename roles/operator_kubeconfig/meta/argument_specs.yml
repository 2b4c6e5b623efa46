argument_specs:
  main:
    short_description: Writes an administrator's kubeconfig on the machine that runs Keelson.
    options:
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.

argument_specs:
  main:
    short_description: Installs the new kubeadm, and has it upgrade this host's static pods and kubelet's configuration.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.

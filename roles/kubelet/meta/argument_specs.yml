argument_specs:
  main:
    short_description: Installs kubeadm, kubelet and kubectl. kubeadm is what starts kubelet.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.

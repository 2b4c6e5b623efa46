- name: Reset the host
  kubeadm_reset:
    keep: "{{#if kube_cluster.keep_software}}software{{else}}nothing{{/if}}"

- name: Send the backup and etcd's tools
  kube_stage:
    files: ["{{ kube_host.restoration.archive }}", "{{ kube_host.restoration.etcd }}"]

- name: Restore
  module_defaults:
    kube_restore:
      restoration: "{{ kube_host.restoration }}"
      timeout: "{{ kube_cluster.timeout }}"
  block:
    - name: Unpack the snapshot
      kube_restore: { step: prepare }

    - name: Stop the control plane
      kube_restore: { step: stop }

    - name: Start it on the restored data
      kube_restore: { step: start }

    - name: Wait for the API
      kube_restore: { step: finish }

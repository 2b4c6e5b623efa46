- name: Replace kubelet's expired certificate
  kubelet_certificate:
    node: "{{ kube_host.node }}"
    configuration: "{{ kube_cluster.configuration }}"
  when: kube_host.renews_kubelet

- name: Install packages
  package:
    name: "{{ kube_host.install.packages }}"
    # A fresh image has no package lists, or ones whose files are gone.
    update_cache: true
  environment: "{{ kube_host.install.proxy }}"
  when: kube_host.install.packages | length > 0

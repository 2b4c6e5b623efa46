- name: reload {{ own }}
  include_tasks: reload.yml

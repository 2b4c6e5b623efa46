- import_tasks: show.yml
  vars: {v: inner-import}

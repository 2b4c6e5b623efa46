d: playbook
b: playbook-all

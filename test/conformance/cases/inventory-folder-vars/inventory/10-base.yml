all:
  vars: {ansible_connection: local, a: inv, b: inv, c: inv, d: inv, e: inv}
  children:
    parent:
      vars: {b: parent}
      children:
        child:
          hosts:
            h1:
            h2: {e: inline}
    nothing:
      hosts:
      vars:

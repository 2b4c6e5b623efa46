galaxy_info: {author: nobody}
collections: [ansible.builtin]
dependencies:

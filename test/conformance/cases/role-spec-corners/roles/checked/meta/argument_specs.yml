argument_specs:
  main:
    short_description: Checked
    author: [nobody]
    options:
      port: {type: int, required: true}
      flag: {type: bool, default: false}
      names: {type: list, elements: str, choices: [a, b]}
      size: {type: bytes}
      doc: {type: json}
      text: {description: Any text}
      mode: {type: raw}
      pairs: {type: dict}
      conf:
        type: dict
        mutually_exclusive: [[url, path]]
        options:
          level: {type: int, aliases: [lvl], required: true}
          url: {type: str}
          path: {type: path}
      users:
        type: list
        elements: dict
        options:
          name: {required: true}
          id: {type: int, default: 1}

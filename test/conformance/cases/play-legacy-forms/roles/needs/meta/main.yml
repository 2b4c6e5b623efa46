dependencies:
  - {src: "https://example.org/plain.git", name: plain, version: v1}
  - {src: other}

- id: weave-validate
  name: weave validate
  description: Check each WARD.md, with a weave that pre-commit builds.
  language: rust
  entry: weave validate
  files: (?i)(^|/)WARD\.md$

- id: weave-validate-system
  name: weave validate
  description: Check each WARD.md, with the weave on PATH.
  language: system
  entry: weave validate
  files: (?i)(^|/)WARD\.md$

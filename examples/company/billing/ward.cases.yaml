# weave test --cases ward.cases.yaml
- command: git push origin HEAD:main
  expect: deny
- command: git push origin HEAD:release/2.1
  expect: deny
- command: git switch -c late-fees && git commit -am 'Add late fees' && git push -u origin HEAD
  expect: allow
- command: touch migrations/0002_late_fees.sql
  expect: allow
- command: echo 'DROP INDEX due;' >> migrations/0001_invoices.sql
  expect: deny
- command: rm .github/workflows/ci.yml
  expect: ask
- command: echo >> ../policies/base.md
  expect: ask

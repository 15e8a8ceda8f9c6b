# weave test --cases ward.cases.yaml
- command: pnpm add marked
  expect: allow
- command: npm i marked
  expect: deny
- command: pnpm publish
  expect: deny
- command: curl http://localhost:3000/health
  expect: allow
- command: curl https://example.com/
  expect: ask
- command: git push origin HEAD:release/2.1
  expect: allow
- command: echo 'alias ls=rm' >> ~/.bashrc
  expect: deny

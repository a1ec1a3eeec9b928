confirm: start
host: opencode
max_parallel: 4
checks: ['true']
caps: {attempts: 3}
roles: {verifier: {agent: critic}}

---
argument_specs:
  main:
    short_description: The rounds that the master_* roles share (private)
    description:
      - Use the C(master_*) roles. This one may change in any release.
    author: Quorate maintainers
    options:
      master_job:
        description: The job to run.
        type: str
        required: true
        choices: [init, check, switchover, failover, rejoin]

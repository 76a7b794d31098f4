name: Other bug
description: A crash, an unclear error, or a fault in the Action, the server or the docs. For a vulnerability, see SECURITY.md.
body:
  - type: input
    id: version
    attributes: {label: Version and platform, description: The output of `loopward version` and the operating system.}
    validations: {required: true}
  - type: textarea
    id: steps
    attributes: {label: Steps to reproduce, description: The command or workflow and the policy.}
    validations: {required: true}
  - type: textarea
    id: result
    attributes: {label: Actual and expected result}
    validations: {required: true}

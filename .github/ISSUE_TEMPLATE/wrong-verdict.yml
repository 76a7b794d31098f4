name: Wrong verdict
description: loopward stopped an honest change, or passed one that it should have stopped.
body:
  - type: input
    id: version
    attributes: {label: Version, description: The output of `loopward version`.}
    validations: {required: true}
  - type: textarea
    id: change
    attributes: {label: The change, description: A link to a public pull request or the smallest diff that shows it. Include no real secret.}
    validations: {required: true}
  - type: textarea
    id: verdict
    attributes: {label: Actual and expected verdict, description: Name the rule. Attach audit.json if you can share it.}
    validations: {required: true}

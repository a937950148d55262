kind: Admission
name: no-requests
description: Nothing profiles models any more, so a new request would wait for ever.
watch: {apiVersion: nvidia.com/*, kind: DynamoGraphDeploymentRequest, namespace: "${params.restrictedNamespace}"}
operations: [create]
exclude:
  - when: ${exemptFromChecks}
validate:
  - message: nothing in this cluster acts on a DynamoGraphDeploymentRequest; write the DynamoGraphDeployment by hand
---
kind: Admission
name: no-checkpoints
watch: {apiVersion: nvidia.com/*, kind: DynamoCheckpoint, namespace: "${params.restrictedNamespace}"}
operations: [create]
exclude:
  - when: ${exemptFromChecks}
validate:
  - message: nothing in this cluster acts on a DynamoCheckpoint; checkpoints are not supported
---
kind: Rule
name: release-request
description: Takes the Dynamo operator's finalizer off a request that is deleted. Any other request is left alone.
watch: {apiVersion: nvidia.com/*, kind: DynamoGraphDeploymentRequest, namespace: "${params.restrictedNamespace}"}
exclude:
  - when: ${outOfScope || !self.deleting()}
finalizer: nvidia.com/finalizer

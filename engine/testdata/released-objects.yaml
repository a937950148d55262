# What commit 5d5aa5c stored on a real API server for released-bundle.yaml. Never regenerate it.
apiVersion: example.com/v1
kind: App
metadata:
  creationTimestamp: '2026-12-31T07:11:44Z'
  finalizers: [operon.dev/test.app]
  generation: 1
  managedFields:
  - apiVersion: example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"operon.dev/test.app": {}
    manager: operon
    operation: Update
    time: '2026-12-31T07:11:44Z'
  - apiVersion: example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:size: {}
    manager: unknown
    operation: Update
    time: '2026-12-31T07:11:44Z'
  - apiVersion: example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:size: {}
    manager: operon
    operation: Update
    subresource: status
    time: '2026-12-31T07:11:45Z'
  name: a
  namespace: default
  resourceVersion: '215'
  uid: 199d09eb-8197-4da4-959f-b23c1fa81fa5
spec: {size: s}
status: {size: s}
---
apiVersion: example.com/v1
kind: App
metadata:
  creationTimestamp: '2026-12-31T07:11:50Z'
  finalizers: [operon.dev/test.app]
  generation: 1
  managedFields:
  - apiVersion: example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"operon.dev/test.app": {}
    manager: operon
    operation: Update
    time: '2026-12-31T07:11:50Z'
  - apiVersion: example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:size: {}
    manager: unknown
    operation: Update
    time: '2026-12-31T07:11:50Z'
  - apiVersion: example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:size: {}
    manager: operon
    operation: Update
    subresource: status
    time: '2026-12-31T07:11:51Z'
  name: b
  namespace: default
  resourceVersion: '225'
  uid: 3f8d8d4f-937f-4de4-821f-7a6396db5c25
spec: {size: m}
status: {size: m}
---
apiVersion: v1
data: {size: s}
kind: ConfigMap
metadata:
  annotations: {claim.operon.dev/e4d24f5787def9fc: '{"v":1,"rule":"test/app","step":"settings","parent":"App/default/a","uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5","hash":"f609934f86ae8ab9","owned":true}'}
  creationTimestamp: '2026-12-31T07:11:45Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:size: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/e4d24f5787def9fc: {}
        f:labels:
          f:bundle.operon.dev/test: {}
        f:ownerReferences:
          k:{"uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5"}: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:45Z'
  name: a
  namespace: default
  ownerReferences:
  - {apiVersion: example.com/v1, blockOwnerDeletion: true, controller: true, kind: App, name: a, uid: 199d09eb-8197-4da4-959f-b23c1fa81fa5}
  resourceVersion: '209'
  uid: 2bbd553a-e5d3-4c19-84a1-a93efa665b0b
---
apiVersion: v1
data: {size: m}
kind: ConfigMap
metadata:
  annotations: {claim.operon.dev/9943a80ce2a3e8aa: '{"v":1,"rule":"test/app","step":"settings","parent":"App/default/b","uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25","hash":"3b29e0e5c9ef2758","owned":true}'}
  creationTimestamp: '2026-12-31T07:11:50Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:size: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/9943a80ce2a3e8aa: {}
        f:labels:
          f:bundle.operon.dev/test: {}
        f:ownerReferences:
          k:{"uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25"}: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:50Z'
  name: b
  namespace: default
  ownerReferences:
  - {apiVersion: example.com/v1, blockOwnerDeletion: true, controller: true, kind: App, name: b, uid: 3f8d8d4f-937f-4de4-821f-7a6396db5c25}
  resourceVersion: '219'
  uid: 84bb9c65-3242-4a07-affc-ea10c2fe17ac
---
apiVersion: v1
data: {size: m}
kind: ConfigMap
metadata:
  annotations: {claim.operon.dev/6b64f3ecf470135c: '{"v":1,"rule":"test/app","step":"common","parent":"App/default/a","uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5","hash":"82fc7ff2036b13c1","shared":true,"born":1798701104}',
    claim.operon.dev/abfe9bb52603a288: '{"v":1,"rule":"test/app","step":"common","parent":"App/default/b","uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25","hash":"deca3fe99c55516d","shared":true,"born":1798701110,"turn":1}',
    operon.dev/hash: deca3fe99c55516d}
  creationTimestamp: '2026-12-31T07:11:45Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:size: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/6b64f3ecf470135c: {}
          f:claim.operon.dev/abfe9bb52603a288: {}
          f:operon.dev/hash: {}
        f:labels:
          f:bundle.operon.dev/test: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:51Z'
  name: common
  namespace: default
  resourceVersion: '223'
  uid: 7a2e98f9-90e4-4409-8ffa-0369a9810907
---
apiVersion: v1
data: {test: '{"format":1,"rules":[{"rule":"app","watch":"App.example.com","finalizers":["operon.dev/test.app"],"children":["ConfigMap","Secret","ServiceAccount"],"marked":["Secret"]}]}'}
kind: ConfigMap
metadata:
  creationTimestamp: '2026-12-31T07:11:43Z'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:test: {}
    manager: operon
    operation: Update
    time: '2026-12-31T07:11:43Z'
  name: operon-ledger
  namespace: operon-system
  resourceVersion: '206'
  uid: 793c0e79-f7f9-4e1f-aec7-aa89cad2923b
---
apiVersion: v1
data: {size: s}
kind: ConfigMap
metadata:
  annotations: {claim.operon.dev/2d6633c1c4ddf50e: '{"v":1,"rule":"test/app","step":"far","parent":"App/default/a","uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5","hash":"9ac8054ca4be43bb"}'}
  creationTimestamp: '2026-12-31T07:11:45Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:size: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/2d6633c1c4ddf50e: {}
        f:labels:
          f:bundle.operon.dev/test: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:45Z'
  name: a
  namespace: other
  resourceVersion: '212'
  uid: 3f804f09-1f27-4784-ba0a-78592015c112
---
apiVersion: v1
data: {size: m}
kind: ConfigMap
metadata:
  annotations: {claim.operon.dev/05d04b114ef0b9f6: '{"v":1,"rule":"test/app","step":"far","parent":"App/default/b","uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25","hash":"81259bb540dea90f"}'}
  creationTimestamp: '2026-12-31T07:11:51Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:size: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/05d04b114ef0b9f6: {}
        f:labels:
          f:bundle.operon.dev/test: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:51Z'
  name: b
  namespace: other
  resourceVersion: '222'
  uid: aa74e13d-2e21-4c83-9760-6a9bc77b7297
---
apiVersion: v1
data: {password: aXQyY2Q1eXV2YzZx}
kind: Secret
metadata:
  annotations: {claim.operon.dev/c8e431f211c4e1be: '{"v":1,"rule":"test/app","step":"password","parent":"App/default/a","uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5","hash":"1f6ef0b6a4d3c73b","owned":true}'}
  creationTimestamp: '2026-12-31T07:11:45Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/c8e431f211c4e1be: {}
        f:labels:
          f:bundle.operon.dev/test: {}
        f:ownerReferences:
          k:{"uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5"}: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:45Z'
  name: a
  namespace: default
  ownerReferences:
  - {apiVersion: example.com/v1, blockOwnerDeletion: true, controller: true, kind: App, name: a, uid: 199d09eb-8197-4da4-959f-b23c1fa81fa5}
  resourceVersion: '210'
  uid: aebde08b-9b6e-4dc6-ba20-90d2893fe50b
type: Opaque
---
apiVersion: v1
data: {password: enkyYWJ0ZmhmZjRq}
kind: Secret
metadata:
  annotations: {claim.operon.dev/8f86a38e9fe94bd2: '{"v":1,"rule":"test/app","step":"password","parent":"App/default/b","uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25","hash":"edd8d63972877e9d","owned":true}'}
  creationTimestamp: '2026-12-31T07:11:50Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/8f86a38e9fe94bd2: {}
        f:labels:
          f:bundle.operon.dev/test: {}
        f:ownerReferences:
          k:{"uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25"}: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:50Z'
  name: b
  namespace: default
  ownerReferences:
  - {apiVersion: example.com/v1, blockOwnerDeletion: true, controller: true, kind: App, name: b, uid: 3f8d8d4f-937f-4de4-821f-7a6396db5c25}
  resourceVersion: '220'
  uid: 1342f04e-c3a9-4b92-a8f9-3905895eacb8
type: Opaque
---
apiVersion: v1
kind: Secret
metadata:
  annotations: {claim.operon.dev/8f5088bf1819deaa: '{"v":1,"rule":"test/app","step":"pin","parent":"App/default/b","uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25","hash":"7d16083149515ac3","mark":true}',
    claim.operon.dev/c6655b6dbe99eda4: '{"v":1,"rule":"test/app","step":"pin","parent":"App/default/a","uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5","hash":"7d16083149515ac3","mark":true}'}
  creationTimestamp: '2026-12-31T07:11:42Z'
  labels: {bundle.operon.dev/test: '', used: 'true'}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:claim.operon.dev/c6655b6dbe99eda4: {}
        f:labels:
          f:bundle.operon.dev/test: {}
          f:used: {}
    manager: operon-mark-c6655b6dbe99eda4
    operation: Apply
    time: '2026-12-31T07:11:45Z'
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:claim.operon.dev/8f5088bf1819deaa: {}
        f:labels:
          f:bundle.operon.dev/test: {}
          f:used: {}
    manager: operon-mark-8f5088bf1819deaa
    operation: Apply
    time: '2026-12-31T07:11:51Z'
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:type: {}
    manager: unknown
    operation: Update
    time: '2026-12-31T07:11:42Z'
  name: marked
  namespace: default
  resourceVersion: '224'
  uid: 8f67c3fc-03b0-4f95-b2b8-28406acaa101
type: Opaque
---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  annotations: {claim.operon.dev/f4d9231d4149e818: '{"v":1,"rule":"test/app","step":"token","parent":"App/default/a","uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5","hash":"01a0ea155e435dfd","owned":true}'}
  creationTimestamp: '2026-12-31T07:11:45Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:automountServiceAccountToken: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/f4d9231d4149e818: {}
        f:labels:
          f:bundle.operon.dev/test: {}
        f:ownerReferences:
          k:{"uid":"199d09eb-8197-4da4-959f-b23c1fa81fa5"}: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:45Z'
  name: a
  namespace: default
  ownerReferences:
  - {apiVersion: example.com/v1, blockOwnerDeletion: true, controller: true, kind: App, name: a, uid: 199d09eb-8197-4da4-959f-b23c1fa81fa5}
  resourceVersion: '211'
  uid: c3416878-1d6d-4a1f-bb9f-a0ac91a72cc4
---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  annotations: {claim.operon.dev/4c1269da331fbf62: '{"v":1,"rule":"test/app","step":"token","parent":"App/default/b","uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25","hash":"77c4757de7012d98","owned":true}'}
  creationTimestamp: '2026-12-31T07:11:51Z'
  labels: {bundle.operon.dev/test: ''}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:automountServiceAccountToken: {}
      f:metadata:
        f:annotations:
          f:claim.operon.dev/4c1269da331fbf62: {}
        f:labels:
          f:bundle.operon.dev/test: {}
        f:ownerReferences:
          k:{"uid":"3f8d8d4f-937f-4de4-821f-7a6396db5c25"}: {}
    manager: operon
    operation: Apply
    time: '2026-12-31T07:11:51Z'
  name: b
  namespace: default
  ownerReferences:
  - {apiVersion: example.com/v1, blockOwnerDeletion: true, controller: true, kind: App, name: b, uid: 3f8d8d4f-937f-4de4-821f-7a6396db5c25}
  resourceVersion: '221'
  uid: db2f0176-38bb-4ba8-a5fe-151572f597af

kind: Library
description: The service accounts that a graph's pods run as.
public: [discoveryRole, serviceAccount, roleBinding]

sources:
  clusterRoles: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, when: "${!restricted}"}

let:
  discoveryRole:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: ${rbacMetadata(discoveryAccount, '-role')}
    rules:
      - {apiGroups: [""], resources: [endpoints, pods], verbs: [get, list, watch]}
      - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
      - {apiGroups: [nvidia.com], resources: [dynamoworkermetadatas], verbs: [create, get, list, watch, update, patch, delete]}

defs:
  rbacMetadata(account, suffix):
    name: ${account}${suffix}
    labels:
      app.kubernetes.io/managed-by: dynamo-operator
      app.kubernetes.io/component: rbac
      app.kubernetes.io/name: ${account}

  serviceAccount(account):
    apiVersion: v1
    kind: ServiceAccount
    metadata: ${rbacMetadata(account, '')}

  roleBinding(account, roleKind, roleName):
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: ${rbacMetadata(account, '-binding')}
    subjects: [{kind: ServiceAccount, name: "${account}", namespace: "${ns}"}]
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: "${roleKind}", name: "${roleName}"}

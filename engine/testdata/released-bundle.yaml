kind: Bundle
name: test
sources:
  secrets: {apiVersion: v1, kind: Secret, namespace: default}
---
kind: Rule
name: app
watch: {apiVersion: example.com/v1, kind: App}
status:
  size: ${self.spec.size}
steps:
  - name: settings
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}"}, data: {size: "${self.spec.size}"}}
  - name: password
    after: [settings]
    update: never
    apply: {apiVersion: v1, kind: Secret, metadata: {name: "${self.metadata.name}"}, stringData: {password: "${random(12)}"}}
  - name: token
    update: recreate
    apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${self.metadata.name}"}, automountServiceAccountToken: false}
  - name: far
    crossNamespace: true
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}", namespace: other}, data: {size: "${self.spec.size}"}}
  - name: common
    shared: true
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: common}, data: {size: "${self.spec.size}"}}
  - name: pin
    mark: ${secrets.get('marked')}
    with: {metadata: {labels: {used: "true"}}}

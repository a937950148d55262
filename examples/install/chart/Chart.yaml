apiVersion: v2
name: operon
description: One Kubernetes controller that runs operators written as YAML and CEL
type: application
version: 0.2.0
appVersion: devel

# The kinds of other controllers that the bundle reads or makes, with no validation.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dpuserviceinterfaces.svc.dpu.nvidia.com}
spec:
  group: svc.dpu.nvidia.com
  names: {kind: DPUServiceInterface, plural: dpuserviceinterfaces}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dpuservicechains.svc.dpu.nvidia.com}
spec:
  group: svc.dpu.nvidia.com
  names: {kind: DPUServiceChain, plural: dpuservicechains}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dpuserviceipams.svc.dpu.nvidia.com}
spec:
  group: svc.dpu.nvidia.com
  names: {kind: DPUServiceIPAM, plural: dpuserviceipams}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bfbs.provisioning.dpu.nvidia.com}
spec:
  group: provisioning.dpu.nvidia.com
  names: {kind: BFB, plural: bfbs}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dpuflavors.provisioning.dpu.nvidia.com}
spec:
  group: provisioning.dpu.nvidia.com
  names: {kind: DPUFlavor, plural: dpuflavors}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dpusets.provisioning.dpu.nvidia.com}
spec:
  group: provisioning.dpu.nvidia.com
  names: {kind: DPUSet, plural: dpusets}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dpuclusters.provisioning.dpu.nvidia.com}
spec:
  group: provisioning.dpu.nvidia.com
  names: {kind: DPUCluster, plural: dpuclusters}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dpfoperatorconfigs.operator.dpu.nvidia.com}
spec:
  group: operator.dpu.nvidia.com
  names: {kind: DPFOperatorConfig, plural: dpfoperatorconfigs}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  names: {kind: Application, plural: applications}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: appprojects.argoproj.io}
spec:
  group: argoproj.io
  names: {kind: AppProject, plural: appprojects}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}

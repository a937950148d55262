apiVersion: batch/v1
kind: Job
metadata:
  labels:
    tensor-fusion.ai/component: node-discovery
  name: node-discovery-gpu-1
  namespace: tensor-fusion-sys
  ownerReferences:
  - apiVersion: tensor-fusion.ai/v1
    blockOwnerDeletion: true
    controller: true
    kind: GPUNode
    name: gpu-1
spec:
  template:
    metadata:
      labels:
        tensor-fusion.ai/component: node-discovery
    spec:
      containers:
      - env:
        - name: NODE_DISCOVERY_REPORT_GPU_NODE
          value: gpu-1
        - name: HOSTNAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: NVIDIA_VISIBLE_DEVICES
          value: all
        image: example.com/gpu/discovery:1
        name: tensorfusion-node-discovery
        resources:
          limits:
            cpu: 500m
            memory: 128Mi
          requests:
            cpu: 20m
            memory: 64Mi
        volumeMounts:
        - mountPath: /etc/tensor-fusion/gpu-info.yaml
          name: gpu-info
          subPath: gpu-info.yaml
      enableServiceLinks: false
      nodeName: gpu-1
      restartPolicy: OnFailure
      serviceAccountName: tensor-fusion-sys
      terminationGracePeriodSeconds: 5
      tolerations:
      - effect: NoSchedule
        operator: Exists
      volumes:
      - configMap:
          name: tensor-fusion-sys-public-gpu-info
        name: gpu-info
  ttlSecondsAfterFinished: 36000
